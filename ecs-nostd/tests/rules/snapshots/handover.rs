//! Snapshots from one thread to another.

use std::thread;

use ecs_nostd::snapshot::{Base, Error, Handover};

use super::fleet::*;
use crate::common::scaled;

#[test]
fn the_reader_sees_each_world_whole_while_the_writer_goes_on() {
    let (mut a, mut b) = ([0; 4096], [0; 4096]);
    let mut handover = Handover::new([&mut a, &mut b]);
    let (mut publisher, mut subscriber) = handover.split();
    thread::scope(|scope| {
        let reader = scope.spawn(move || {
            let (mut copy, mut base, mut last) = (world(1024), Base::NONE, 0);
            for _ in 0..scaled(200, 3) {
                while subscriber.receive().is_none() {
                    thread::yield_now();
                }
                SAVED
                    .apply(&mut copy, &mut base, subscriber.current().unwrap())
                    .unwrap();
                let fuels: Vec<_> = copy
                    .view::<&Fuel>()
                    .into_iter()
                    .map(|fuel| fuel.0)
                    .collect();
                assert!(fuels == [fuels[0]; scaled(100, 10)] && fuels[0] > last);
                last = fuels[0];
            }
        });
        let (mut world, mut base) = (world(384), Base::NONE);
        world.spawn_batch([Fuel(0); scaled(100, 10)]).unwrap();
        while !reader.is_finished() {
            world.query::<&mut Fuel>().for_each(|fuel| fuel.0 += 1);
            publisher
                .publish(SAVED.change_saver(&mut world, &mut base))
                .unwrap();
            thread::yield_now();
        }
    });
}

#[test]
fn the_writer_never_touches_what_the_reader_holds() {
    let [first, second, large] =
        [(1, 10), (2, 10), (1, 400)].map(|(seed, steps)| grown(seed, steps, 512));
    let (mut a, mut b) = ([0; 1000], [0; 1000]);
    let mut handover = Handover::new([&mut a, &mut b]);
    let (mut publisher, mut subscriber) = handover.split();
    let mut publish = |world| {
        publisher
            .publish(SAVED.saver(world))
            .map(|done| done.is_some())
    };
    assert_eq!(
        (subscriber.receive().is_none(), subscriber.current()),
        (true, None)
    );

    assert_eq!([&first, &second].map(&mut publish), [Ok(true), Ok(false)]);
    assert_eq!(subscriber.receive().unwrap(), save(&first));
    assert_eq!(publish(&large), Err(Error::NoRoom));
    assert_eq!(subscriber.receive(), None);
    assert_eq!(publish(&second), Ok(true));
    assert_eq!(subscriber.current().unwrap(), save(&first));
    assert_eq!(subscriber.receive().unwrap(), save(&second));
}
