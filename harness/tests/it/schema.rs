//! Properties of the schema check, over every result and event of the pinned protocol.

use debugspec_harness::schema::{Base, Model, Shape};
use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::TestRng;
use serde_json::{Value, json};

/// A valid object, and the place of every value in it. It is built without the code under test.
struct Sample {
    name: String,
    object: Value,
    spots: Vec<Spot>,
}

#[derive(Clone, Debug)]
struct Spot {
    pointer: String,
    path: String,
    base: Base,
    required_field: bool,
    is_enum: bool,
}

struct Builder<'a> {
    model: &'a Model,
    rng: TestRng,
    spots: Vec<Spot>,
}

/// Types refer to themselves, so below this only what is required is built.
const DEPTH: usize = 5;

impl Builder<'_> {
    fn object(&mut self, fields: &[Shape], pointer: &str, path: &str) -> Value {
        let mut object = json!({"notInventedYet": null});
        for field in fields {
            if !field.optional || self.wants_more(pointer) {
                let (pointer, path) = (format!("{pointer}/{}", field.name), format!("{path}.{}", field.name));
                object[&field.name] = self.value(field, pointer, path, !field.optional);
            }
        }
        object
    }

    fn value(&mut self, shape: &Shape, pointer: String, path: String, required_field: bool) -> Value {
        let shape = shape.reference.as_ref().map_or(shape, |name| &self.model.types[name]);
        let number = self.rng.next_u32();
        let value = match (shape.base, &shape.items) {
            (Base::Array, Some(item)) if self.wants_more(&pointer) => (0..2)
                .map(|index| self.value(item, format!("{pointer}/{index}"), format!("{path}[{index}]"), false))
                .collect(),
            (Base::Array, _) => json!([]),
            (Base::Any, _) => json!([null, number]),
            (Base::Boolean, _) => json!(number.is_multiple_of(2)),
            (Base::Integer, _) => json!(number.cast_signed()),
            (Base::Number, _) => json!(f64::from(number) / 8.0),
            (Base::Object, _) => self.object(&shape.properties, &pointer, &path),
            (Base::String, _) if shape.choices.is_empty() => json!(number.to_string()),
            (Base::String, _) => json!(shape.choices[number as usize % shape.choices.len()]),
        };
        let (path, is_enum) = (path[1..].to_owned(), !shape.choices.is_empty());
        self.spots.push(Spot { pointer, path, base: shape.base, required_field, is_enum });
        value
    }

    fn wants_more(&mut self, pointer: &str) -> bool {
        pointer.matches('/').count() < DEPTH && self.rng.next_u32().is_multiple_of(2)
    }
}

impl Sample {
    fn breached_paths(&self) -> Vec<String> {
        let model = debugspec_harness::Protocol::Cdp.model();
        let breaches = model.check(&self.name, fields_of(&model, &self.name), &self.object);
        breaches.into_iter().map(|breach| breach.diff.path).collect()
    }

    fn spot(&self, index: Index, wanted: impl Fn(&Spot) -> bool) -> Result<Spot, TestCaseError> {
        let spots: Vec<_> = self.spots.iter().filter(|spot| wanted(spot)).collect();
        prop_assume!(!spots.is_empty());
        Ok(spots[index.index(spots.len())].clone())
    }
}

impl std::fmt::Debug for Sample {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(formatter, "{} {}", self.name, self.object)
    }
}

fn fields_of<'a>(model: &'a Model, name: &str) -> &'a [Shape] {
    model.events.get(name).map_or_else(|| &model.commands[name].returns, |event| &event.parameters)
}

fn sample() -> impl Strategy<Value = Sample> {
    let model = debugspec_harness::Protocol::Cdp.model();
    let names = model.commands.keys().chain(model.events.keys()).filter(|name| !fields_of(&model, name).is_empty());
    proptest::sample::select(names.cloned().collect::<Vec<_>>()).prop_perturb(move |name, rng| {
        let mut builder = Builder { model: &model, rng, spots: Vec::new() };
        let object = builder.object(fields_of(&model, &name), "", "");
        Sample { name, object, spots: builder.spots }
    })
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 1000, ..crate::seeded() })]

    #[test]
    fn a_valid_object_has_no_breach(sample in sample()) {
        prop_assert_eq!(sample.breached_paths(), [""; 0]);
    }

    #[test]
    fn a_missing_field_is_the_one_breach(mut sample in sample(), index: Index) {
        let spot = sample.spot(index, |spot| spot.required_field)?;
        let (parent, key) = spot.pointer.rsplit_once('/').unwrap();
        sample.object.pointer_mut(parent).unwrap().as_object_mut().unwrap().remove(key);
        prop_assert_eq!(sample.breached_paths(), [spot.path]);
    }

    #[test]
    fn a_wrong_value_is_the_one_breach(mut sample in sample(), index: Index, null: bool) {
        let spot = sample.spot(index, |spot| spot.base != Base::Any)?;
        *sample.object.pointer_mut(&spot.pointer).unwrap() = match spot.base {
            _ if null => Value::Null,
            Base::String if !spot.is_enum => json!(7),
            Base::Integer => json!(0.5),
            Base::Object => json!([]),
            _ => json!("not one of them"),
        };
        prop_assert_eq!(sample.breached_paths(), [spot.path]);
    }
}
