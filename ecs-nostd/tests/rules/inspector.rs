//! The device's end of the inspector, frame by frame.

mod edits;
mod link;
mod queues;
mod random;
mod reads;
mod rig;
mod saves;
mod traces;
