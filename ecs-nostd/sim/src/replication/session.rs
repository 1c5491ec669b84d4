//! Which of a server's frames a client takes, through reordering and restarts.

use super::wire::{HISTORY, Header, STRIKES, Taken};

/// What to do with a frame.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Verdict {
    Drop,
    Take,
    /// Take it as the first of a session, in which ids may mean other entities.
    Begin,
}

#[derive(Clone, Debug)]
pub(super) struct Session {
    pub taken: Option<Taken>,
    strikes: u8,
}

impl Session {
    pub const NONE: Self = Self {
        taken: None,
        strikes: 0,
    };

    pub fn judge(&mut self, header: &Header) -> Verdict {
        if let Some(taken) = &mut self.taken {
            let ahead = header.sequence.wrapping_sub(taken.newest).cast_signed();
            let later = header.session.wrapping_sub(taken.session).cast_signed();
            if later == 0 && ahead > 0 {
                let shift = ahead as u32;
                taken.history = taken.history.unbounded_shl(shift) | 1_u32.unbounded_shl(shift - 1);
                (taken.newest, self.strikes) = (header.sequence, 0);
                return Verdict::Take;
            }
            // It is late or repeated. A server that has started again is soon past the newest.
            if later == 0 && ahead.unsigned_abs() <= HISTORY {
                return Verdict::Drop;
            }
            self.strikes += 1;
            if self.strikes < STRIKES && !(later > 0 && header.is_opening) {
                return Verdict::Drop;
            }
        }
        // A server that is past its opening thinks that the client has entities which it lacks. It
        // opens a new session when it hears that the client has none.
        let first = Taken {
            session: header.session,
            newest: header.sequence,
            history: 0,
        };
        *self = Self {
            taken: header.is_opening.then_some(first),
            strikes: 0,
        };
        if header.is_opening {
            Verdict::Begin
        } else {
            Verdict::Drop
        }
    }
}
