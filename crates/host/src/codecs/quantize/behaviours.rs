//! The ways in which releases of the quantizer differ. No version is asked: the self-check tries each way.

#[derive(Clone, Copy)]
pub(super) enum Behaviour {
    /// Merging stops when the tree has as few nodes as colours are wanted.
    SparesNodes,
    /// These components of an entry are not rounded to float. The source says that they are, but GCC 12 drops the rounding
    /// from those that it puts in one vector.
    RedAndGreenStayDouble,
    AllColoursStayDouble,
    /// A gray image is converted to the gray colourspace, with alpha too. Otherwise it is only relabelled.
    ConvertsGrays,
    /// Fully transparent neighbours count as equal, whatever their colours.
    JoinsTransparent,
    /// See `quantize::Dither::is_gentle`.
    GentleDither,
    /// An image that has few enough colours already is not dithered.
    DithersOnlyIfReduced,
    /// Remapping works in the palette's colourspace, rather than in that of `-quantize`.
    RemapsInPaletteSpace,

    // Two grays are made black and white. Usually the darker one turns black.
    /// A light first entry turns white even if the second is lighter.
    LightPairIsSwapped,
    /// A lone entry turns white if it is light.
    LoneGrayMayBeWhite,
    /// Lightness is judged after gamma encoding.
    LumaIsEncoded,
    /// It is added up in float.
    LumaIsFloat,

    // `SetImageType`.
    /// An image in any kind of RGB or gray keeps its colourspace, if it can.
    TypeKeepsColourspace,
    /// For Bilevel, it is the image's type that says whether it is gray already.
    BilevelGoesByType,
    /// Bilevel applies a threshold before it quantizes.
    BilevelHasThreshold,
    /// PaletteAlpha works in the colourspace Transparent.
    AlphaHasOwnSpace,

    // `PosterizeImage`.
    /// It asks for a tree of all 8 levels.
    PosterizesAtFullDepth,
    /// With a dither and at most 16 levels, it remaps to a palette of every combination.
    PosterizesByRemapping,
}

/// Those that a host has, with a bit for each.
#[derive(Clone, Copy, Default)]
pub(super) struct Behaviours(pub u32);

impl Behaviours {
    pub fn has(self, behaviour: Behaviour) -> bool {
        self.0 >> behaviour as u32 & 1 != 0
    }

    /// Every choice among these, beginning with none.
    pub fn choices(open: &[Behaviour]) -> impl Iterator<Item = Self> {
        let bits = |choice: u32| open.iter().enumerate().map(move |(i, &it)| (choice >> i & 1) << it as u32);
        (0..1 << open.len()).map(move |choice| Self(bits(choice).sum()))
    }

    pub fn and(self, others: Self) -> Self {
        Self(self.0 | others.0)
    }
}
