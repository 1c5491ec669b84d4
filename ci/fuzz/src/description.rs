//! The description of a type as one record, and a value of it in the next: as bytes, or as JSON.

use ecs_nostd::snapshot::Reflect;
use ecs_nostd::snapshot::json::Description;

use crate::fixtures::scenes::{Cargo, Order, Position};
use crate::records;

/// A value that is taken comes back the same through the other form.
pub fn run(bytes: &[u8]) -> bool {
    let mut records = records::split(bytes);
    let (Some((_, nodes)), Some((kind, value))) = (records.next(), records.next()) else {
        return false;
    };
    let Ok(ty) = Description::parse(nodes) else {
        return false;
    };
    assert!(!ty.to_string().contains(char::is_control));
    let json = match kind % 2 {
        0 => ty.decode(value).ok(),
        _ => (ty.encode(&String::from_utf8_lossy(value)).ok()).map(|it| ty.decode(&it).unwrap()),
    };
    json.inspect(|json| {
        for text in [format!("{json}"), format!("{json:#}")] {
            assert_eq!(&ty.decode(&ty.encode(&text).unwrap()).unwrap(), json);
        }
    })
    .is_some()
}

fn describe(name: &str, ty: &Description, nodes: &mut Vec<u8>) {
    let node = (name, ty.form(), ty.size(), ty.parts().len());
    nodes.extend(postcard::to_extend(&node, Vec::new()).unwrap());
    for (name, part) in ty.parts() {
        describe(name, part, nodes);
    }
}

/// Values of every form.
pub fn seeds() -> Vec<Vec<u8>> {
    let mut seeds = Vec::new();
    for (ty, json) in [
        (Position::TYPE, r#"{"x": 1.5e3, "y": "NaN(0x7fc00001)"}"#),
        (
            Cargo::TYPE,
            r#"{"crates": [3, 4], "tonnes": -2.25, "serial": 1}"#,
        ),
        (
            <[Order; 2]>::TYPE,
            r#"["Wait", {"Attack": {"whom": "4v3"}}]"#,
        ),
        (<(bool, char, String)>::TYPE, r#"[true, "é", "a\n"]"#),
        (
            <(i128, f64, Option<Option<i8>>)>::TYPE,
            r#"[-9, 0.1, {"Some": null}]"#,
        ),
    ] {
        let (ty, mut nodes) = (Description::new(ty).unwrap(), Vec::new());
        describe("", &ty, &mut nodes);
        for (kind, value) in [(0, ty.encode(json).unwrap()), (1, json.into())] {
            let mut seed = Vec::new();
            records::push(&mut seed, 0, &nodes);
            records::push(&mut seed, kind, &value);
            seeds.push(seed);
        }
    }
    seeds
}
