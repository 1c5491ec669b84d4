//! Events and signals outside of systems, and inboxes.

use ecs_nostd::{Cursor, Entity, Inbox, Members, World};

use crate::systems::{Live, Name};
use ecs_no_panic::keep;

type Signals = Inbox<(Entity, Name), 3>;

/// Keeps them all in the image.
pub fn keep_all() {
    keep![
        World::<Live>::event_writer::<u16>,
        World::<Live>::event_reader::<u16>,
        World::<Live>::signal_writer::<Name>,
        World::<Live>::signal_reader::<Name>,
        World::<Live>::set_time,
        World::<Live>::next_timer,
        Cursor::new,
        Members::<8>::new,
        Signals::new,
        Signals::send,
        Signals::receive,
        Signals::is_empty,
        Signals::forward_signals,
        Inbox::<u16, 8>::forward_events,
    ];
}
