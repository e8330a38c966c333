//! Composite.

use crate::call::Call;
use magick_accel::magick::ops::composite::{Layer, composite};

interpose! {
    CompositeImage, "composite" => |request, call| match request.image.host.is7() {
        true => composite(request, layer7(&call)),
        false => composite(request, layer6(&call.words[1..])),
    };
    CompositeImageChannel, "composite" => |request, call| composite(call.selecting(request), layer6(&call.words[2..]));
}

fn layer7(call: &Call) -> Layer {
    let [_, source, operator, clip_to_self, x, y, _] = call.words;
    Layer { clip_to_self: clip_to_self as u32 != 0, ..layer6(&[operator, source, x, y]) }
}

/// `words` start with the operator, the source and the offsets.
fn layer6(words: &[usize]) -> Layer {
    let offset = (words[2] as isize, words[3] as isize);
    Layer { operator: words[0] as u32, source: words[1] as _, offset, clip_to_self: true, factors: None }
}
