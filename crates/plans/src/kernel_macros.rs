//! Macros that join Rust to the kernels, so that a number which both need is written once.

/// The text of a file in `kernels/`.
macro_rules! kernel {
    ($file:literal) => {
        include_str!(concat!(env!("CARGO_MANIFEST_DIR"), "/../../kernels/", $file))
    };
}

/// Declares an enum that kernels also see. For `enum Model { Hsl, Hsb }`, the text `Model::FOR_KERNELS`
/// is `enum { Model_Hsl, Model_Hsb };`. List it among a program's texts, and pass `model as i32`.
macro_rules! kernel_enum {
    (
        $(#[$about:meta])*
        $visibility:vis enum $name:ident { $($(#[$each:meta])* $variant:ident $(= $value:literal)?,)* }
    ) => {
        $(#[$about])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
        $visibility enum $name { $($(#[$each])* $variant $(= $value)?,)* }

        impl $name {
            pub(crate) const FOR_KERNELS: &str = concat!(
                "enum { ",
                $(stringify!($name), "_", stringify!($variant), $(" = ", $value,)? ", ",)*
                "};"
            );
        }
    };
}

/// Declares constants that kernels also see. The text `FOR_KERNELS` has a `#define` for each.
macro_rules! kernel_constants {
    ($($(#[$about:meta])* const $name:ident: $type:ty = $value:literal;)*) => {
        $($(#[$about])* pub(crate) const $name: $type = $value;)*

        pub(crate) const FOR_KERNELS: &str = concat!($("#define ", stringify!($name), " ", $value, "\n",)*);
    };
}
