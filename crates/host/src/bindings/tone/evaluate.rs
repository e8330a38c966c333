//! `-evaluate`, and ImageMagick 7's `-gamma`.

use super::level::{inverted, on_all, run};
use crate::descriptor::{Descriptor, Hook, SampleCall};
use crate::fusing::Fusing;
use crate::magick::abi::{self, Code};
use crate::probe::one_pixel;
use crate::probe::ramp::Pointwise;
use crate::request::Request;
use crate::signature::{Channels, Exception};
use base::error::{Reason, Result, decline_if, finite};
use base::limits::MAX_SHIFT;
use base::release::Quirks;
use plans::image::{EPSILON, Format, Shape};
use plans::ops::tone::{Curve, Form, Rounding, Tone, Treatment};
use plans::{Draft, Outline, Work};
use std::f64::consts::PI;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Operator {
    Undefined,
    Abs,
    Add,
    AddModulus,
    And,
    Cosine,
    Divide,
    Exponential,
    InverseLog,
    LeftShift,
    Log,
    Max,
    Mean,
    Min,
    Multiply,
    Or,
    Pow,
    RightShift,
    RootMeanSquare,
    Set,
    Sine,
    Subtract,
    Threshold,
    ThresholdBlack,
    ThresholdWhite,
    Xor,
}

/// On a single image, this only adds.
pub(super) const MEDIAN: Code = Code::new("MedianEvaluateOperator", 30, 15);

/// Every operator but those that add noise.
pub(super) const OPERATORS: [(Code, Operator); 28] = [
    (Code::new("UndefinedEvaluateOperator", 0, 0), Operator::Undefined),
    (Code::new("AbsEvaluateOperator", 28, 1), Operator::Abs),
    (Code::new("AddEvaluateOperator", 1, 2), Operator::Add),
    (Code::new("AddModulusEvaluateOperator", 26, 3), Operator::AddModulus),
    (Code::new("AndEvaluateOperator", 2, 4), Operator::And),
    (Code::new("CosineEvaluateOperator", 24, 5), Operator::Cosine),
    (Code::new("DivideEvaluateOperator", 3, 6), Operator::Divide),
    (Code::new("ExponentialEvaluateOperator", 29, 7), Operator::Exponential),
    (Code::new("InverseLogEvaluateOperator", 33, 33), Operator::InverseLog),
    (Code::new("LeftShiftEvaluateOperator", 4, 11), Operator::LeftShift),
    (Code::new("LogEvaluateOperator", 14, 12), Operator::Log),
    (Code::new("MaxEvaluateOperator", 5, 13), Operator::Max),
    (Code::new("MeanEvaluateOperator", 27, 14), Operator::Mean),
    (MEDIAN, Operator::Add),
    (Code::new("MinEvaluateOperator", 6, 16), Operator::Min),
    (Code::new("MultiplyEvaluateOperator", 7, 18), Operator::Multiply),
    (Code::new("OrEvaluateOperator", 8, 19), Operator::Or),
    (Code::new("PowEvaluateOperator", 13, 21), Operator::Pow),
    (Code::new("RightShiftEvaluateOperator", 9, 22), Operator::RightShift),
    (Code::new("RootMeanSquareEvaluateOperator", 32, 23), Operator::RootMeanSquare),
    (Code::new("SetEvaluateOperator", 10, 24), Operator::Set),
    (Code::new("SineEvaluateOperator", 25, 25), Operator::Sine),
    (Code::new("SubtractEvaluateOperator", 11, 26), Operator::Subtract),
    (Code::new("SumEvaluateOperator", 31, 27), Operator::Add),
    (Code::new("ThresholdEvaluateOperator", 15, 29), Operator::Threshold),
    (Code::new("ThresholdBlackEvaluateOperator", 16, 28), Operator::ThresholdBlack),
    (Code::new("ThresholdWhiteEvaluateOperator", 17, 30), Operator::ThresholdWhite),
    (Code::new("XorEvaluateOperator", 12, 32), Operator::Xor),
];

pub static EVALUATE: Descriptor = Descriptor {
    name: "evaluate",
    fusing: Fusing::CostsAStep,
    progress_tags: &[c"Evaluate/Image"],
    hooks: &[
        Hook::shared(
            c"EvaluateImage",
            signature!(|request, code: u32, value: f64, _: Exception| {
                // In ImageMagick 6 this takes opacity without being asked.
                request.selection = abi::COMPOSITE_CHANNELS.on(request.image.host);
                evaluate(request, code, value)
            }),
        ),
        Hook::six(
            c"EvaluateImageChannel",
            signature!(|request, _: Channels, code: u32, value: f64, _: Exception| evaluate(
                request, code, value
            )),
        ),
    ],
    samples: &[
        SampleCall::new("evaluate", "-evaluate Multiply 0.5", |shape, quirks| {
            Ok(on_all(shape, curve(Operator::Multiply, 0.5, &shape.format, &quirks)))
        }),
        SampleCall::new("evaluate-log", "-evaluate Log 10", |shape, quirks| {
            Ok(on_all(shape, curve(Operator::Log, 10.0, &shape.format, &quirks)))
        }),
    ],
    variants: &["-evaluate Xor 5000", "-evaluate Cosine 2", "-evaluate Pow 0.7"],
    ..Descriptor::POINTWISE
};

fn evaluate(request: &mut Request, code: u32, value: f64) -> Result<()> {
    use Operator::*;
    let known = OPERATORS.iter().find(|known| known.0.on(request.image.host) == code);
    let &(_, operator) = known.ok_or(Reason::OperatorRandomOrUnknown)?;
    finite("the value", value)?;
    let is_undefined = match operator {
        And | Or | Xor => value.abs() >= 2f64.powi(63),
        Log => value <= -1.0 || value + 1.0 == 1.0,
        InverseLog => value <= -1.0,
        _ => false,
    };
    decline_if(is_undefined, Reason::ValueUndefined)?;
    decline_if(matches!(operator, LeftShift | RightShift) && value > MAX_SHIFT, Reason::ShiftTooLong)?;

    let clamps = request.quirks().evaluate_may_clamp && request.image.artifact_is_true(c"evaluate:clamp");
    request.selects(format_args!("{operator:?}{}", if clamps { " with clamping" } else { "" }));
    let is_slow = matches!(operator, Pow | Exponential | Log | InverseLog | Sine | Cosine);
    let binned = if matches!(operator, Set | Undefined) { u32::MAX } else { 0 };
    run(
        request,
        &Pointwise { binned, ..Pointwise::costing(if is_slow { 14.5 } else { 3.7 }) },
        |request, shape| {
            let curved = request.shape_with_opacity()?.format.update;
            let (inverted, clipped) = (inverted(&shape.format, curved), if clamps { curved } else { 0 });
            let treatment = Treatment { curved, inverted, binned: 0, clipped, rounding: Rounding::BothWays };
            let tone =
                Tone { shape, curve: curve(operator, value, &shape.format, &request.quirks()), treatment };
            if operator == Pow { power(request, shape, tone) } else { Ok(tone.into()) }
        },
    )
}

/// Releases differ on the power of a negative sample, and on an exponent near 0. So the host is asked for both.
fn power(request: &Request, shape: Shape, mut tone: Tone) -> Result<Work> {
    let probe = one_pixel::sample_prober(request, tone.treatment.curved, tone.treatment.inverted)?;
    let (outline, range) = (Outline::of(&tone), f64::from(shape.format.range));
    let finish = move || {
        let [_, _, of_white, sign, exponent] = &mut tone.curve.terms;
        if exponent.abs() <= EPSILON && probe(range)? == 0.0 {
            (*of_white, *sign, *exponent) = (0.0, 1.0, 0.0);
        } else {
            *sign = probe(-range)? / range;
        }
        Ok(tone)
    };
    Ok(Draft::new(outline, finish).into())
}

/// The formula for floats with fractions.
fn curve(operator: Operator, value: f64, format: &Format, quirks: &Quirks) -> Curve {
    use Operator::*;
    const NOTHING: f64 = Curve::NOTHING;
    let (range, scale) = (f64::from(format.range), 1.0 / f64::from(format.range));
    let (of_value, shifts) = (|form| Curve::new(form, &[value]), value.max(0.0) as i32);
    match operator {
        Add => Curve::line(1.0, value),
        Subtract => Curve::line(1.0, -value),
        Multiply => Curve::line(value, NOTHING),
        Mean => Curve::line(0.5, 0.5 * value),
        LeftShift => Curve::line(2f64.powi(shifts), NOTHING),
        RightShift => Curve::line(2f64.powi(-shifts), NOTHING),
        Set | Undefined => unreachable!("a table serves any sample"),
        Divide => Curve::new(Form::Quotient, &[if value == 0.0 { 1.0 } else { value }]),
        Abs => of_value(Form::Magnitude),
        RootMeanSquare => of_value(Form::Square),
        AddModulus => of_value(Form::Modulus),
        Min => of_value(Form::Least),
        Max => of_value(Form::Greatest),
        Threshold => of_value(Form::Threshold),
        ThresholdBlack => of_value(Form::ThresholdBlack),
        ThresholdWhite => of_value(Form::ThresholdWhite),
        And => Curve::new(Form::And, &[value + 0.5]),
        Or => Curve::new(Form::Or, &[value + 0.5]),
        Xor => Curve::new(Form::Xor, &[value + 0.5]),
        Pow => Curve::new(Form::SignedPower, &[NOTHING, scale, range, -1.0, value]),
        Exponential => Curve::new(Form::Exponential, &[value * scale, NOTHING, 1.0, NOTHING, 1.0]),
        Log => Curve::new(Form::Logarithm, &[scale * value, (value + 1.0).ln()]),
        InverseLog => {
            let [inner, outer] =
                if quirks.inverse_log_subtracts_last { [NOTHING, -1.0] } else { [-1.0, NOTHING] };
            Curve::new(
                Form::Exponential,
                &[scale, inner, (value + 1.0).ln(), outer, format.reciprocal(value)],
            )
        }
        Sine => Curve::new(Form::Sine, &[2.0 * PI * scale, value]),
        Cosine => Curve::new(Form::Cosine, &[2.0 * PI * scale, value]),
    }
}
