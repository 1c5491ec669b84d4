use ecs_nostd::Entity;
use ecs_nostd::snapshot::Reflect;

struct Opaque;

#[derive(Reflect)]
struct Undescribed(Opaque);

#[derive(Reflect)]
#[serde(untagged)]
enum Untagged {}

#[derive(Reflect)]
struct Converted(#[serde(with = "other")] u8);

#[derive(Reflect)]
struct HiddenHandle(#[reflect(as = Entity)] Opaque);

fn main() {
    let _ = HiddenHandle::TYPE;
}
