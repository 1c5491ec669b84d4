use ecs_nostd::*;

schema! { Missing: Events<u8> }
schema! { Zero: Observers[0] }
schema! { Two: CommandQueue[8, 8] }
schema! { Unwanted: Prefabs[1] }

fn main() {}
