//! The boxes that a server gives, and the points that a client picks in them.

use debugspec_harness::json;
use debugspec_harness::schema::Step;
use serde_json::Value;

use super::lists::Lists;
use super::path::{Path, descend};

/// How far apart the two numbers of a point may stand in a script.
const NEAR: usize = 40;

pub type Point = [f64; 2];

/// With no size, it is a point that the server gave.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Rect {
    corner: Point,
    size: Point,
}

impl Rect {
    /// Reads a quad, the four numbers of a snapshot, or an object as `getBoundingClientRect` gives it.
    pub fn of(value: &Value) -> Option<Self> {
        let number = |keys: &[&str]| keys.iter().find_map(|key| value[key].as_f64());
        let numbers: Option<Vec<_>> = value.as_array().and_then(|it| it.iter().take(9).map(Value::as_f64).collect());
        match numbers.as_deref() {
            Some(&[x, y, width, height]) => Some(Self { corner: [x, y], size: [width, height] }),
            Some(quad @ &[_, _, _, _, _, _, _, _]) => {
                let extreme = |axis: usize, pick: fn(f64, f64) -> f64| {
                    quad[axis..].iter().step_by(2).copied().fold(quad[axis], pick)
                };
                let corner = [0, 1].map(|axis| extreme(axis, f64::min));
                Some(Self { corner, size: [0, 1].map(|axis| extreme(axis, f64::max) - corner[axis]) })
            }
            _ => {
                let size = [number(&["width"]), number(&["height"])].map(Option::unwrap_or_default);
                Some(Self { corner: [number(&["x", "left"])?, number(&["y", "top"])?], size })
            }
        }
    }

    pub fn area(self) -> f64 {
        self.size[0].max(0.0) * self.size[1].max(0.0)
    }

    pub fn contains(self, point: Point) -> bool {
        (0..2).all(|axis| (self.corner[axis]..=self.corner[axis] + self.size[axis]).contains(&point[axis]))
    }

    /// The point that is to `live` as `point` is to this box.
    pub fn carry(self, point: Point, live: Self) -> Point {
        [0, 1].map(|axis| {
            let scale = if self.size[axis] > 0.0 { live.size[axis] / self.size[axis] } else { 1.0 };
            live.corner[axis] + (point[axis] - self.corner[axis]) * scale
        })
    }
}

pub fn all_in(result: &Value) -> Vec<(Path, Rect)> {
    let (mut found, mut lists) = (Vec::new(), Lists::new(result));
    descend(result, &mut Vec::new(), &mut |steps, value| {
        let field = steps.iter().rev().find_map(|step| if let Step::Key(key) = step { Some(*key) } else { None });
        // Any list of numbers could pass for a box.
        let may_be_box =
            value.is_object() || matches!(field, Some("quads" | "content" | "border" | "bounds" | "value"));
        if let Some(rect) =
            may_be_box.then(|| Rect::of(value)).flatten().filter(|_| !steps.contains(&Step::Key("textBoxes")))
        {
            found.push((Path::new(&mut lists, steps), rect));
        }
    });
    // Servers split text into nodes as they like.
    found.retain(|(path, _)| path.identity().is_none_or(|identity| !identity.key.starts_with('#')));
    found
}

/// The objects in the parameters of a command that have an `x` and a `y`.
pub fn points_in(params: &Value) -> Vec<(Path, Point)> {
    let (mut found, mut lists) = (Vec::new(), Lists::new(params));
    descend(params, &mut Vec::new(), &mut |steps, value| {
        if let (Some(x), Some(y)) = (value["x"].as_f64(), value["y"].as_f64()) {
            found.push((Path::new(&mut lists, steps), [x, y]));
        }
    });
    found
}

/// Replaces a point that a script is given, in its text or as two of its arguments. It says whether there was one.
pub fn replace_in_script(params: &mut Value, from: Point, to: Point) -> bool {
    let mut has_replaced = false;
    json::for_each_string(params, &mut |text| has_replaced |= replace_in_text(text, from, to));
    let mut numbers = Vec::new();
    params.get_mut("arguments").into_iter().for_each(|arguments| collect_numbers(arguments, &mut numbers));
    for index in 1..numbers.len() {
        if [numbers[index - 1].as_f64(), numbers[index].as_f64()] == from.map(Some) {
            (*numbers[index - 1], *numbers[index], has_replaced) = (to[0].into(), to[1].into(), true);
        }
    }
    has_replaced
}

fn collect_numbers<'a>(value: &'a mut Value, numbers: &mut Vec<&'a mut Value>) {
    match value {
        Value::Number(_) => numbers.push(value),
        Value::Array(items) => items.iter_mut().for_each(|item| collect_numbers(item, numbers)),
        Value::Object(fields) => fields.values_mut().for_each(|field| collect_numbers(field, numbers)),
        _ => {}
    }
}

/// Only the last such pair, since a client puts a call's arguments after its code.
fn replace_in_text(text: &mut String, from: Point, to: Point) -> bool {
    let words = text.split(|letter: char| !letter.is_alphanumeric() && letter != '.' && letter != '_');
    let start = |word: &str| word.as_ptr().addr() - text.as_ptr().addr();
    let numbers: Vec<_> =
        words.filter_map(|word| Some((start(word)..start(word) + word.len(), word.parse::<f64>().ok()?))).collect();
    let is_it = |pair: &&[(std::ops::Range<usize>, f64)]| {
        [pair[0].1, pair[1].1] == from && pair[1].0.start - pair[0].0.end <= NEAR
    };
    let Some(pair) = numbers.windows(2).rfind(is_it) else { return false };
    [1, 0].into_iter().for_each(|axis| text.replace_range(pair[axis].0.clone(), &to[axis].to_string()));
    true
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_point_keeps_its_place_in_a_box_of_another_shape() {
        let recorded = Rect::of(&json!([100, 0, 300, 0, 300, 100, 100, 100])).unwrap();
        let live = Rect::of(&json!({"left": 10, "top": 20, "width": 4, "height": 8})).unwrap();
        assert_eq!(recorded.carry([150.0, 50.0], live), [11.0, 24.0]);
    }

    #[test]
    fn a_point_is_found_in_the_text_and_the_arguments_of_a_script() {
        let mut params = json!({"functionDeclaration": "f(364, a103, {\"x\":364,\"y\":103.0})", "arguments": [{"value": 364}, {"value": 103}]});
        assert!(replace_in_script(&mut params, [364.0, 103.0], [7.5, 9.0]));
        assert_eq!(
            params,
            json!({"functionDeclaration": "f(364, a103, {\"x\":7.5,\"y\":9})", "arguments": [{"value": 7.5}, {"value": 9.0}]})
        );
    }
}
