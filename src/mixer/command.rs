use super::buses::{BusId, MixerBus, Route};
use super::rooms::Room;
use super::track::Pool;
use crate::base::{Cursor, Frame, Piece, Sample, Step, Timeline};
use crate::dsp::{Chain, Gains, LowPass};
use std::sync::Arc;

/// One of the mixer's tracks. A voice has one only while it is heard.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TrackId(pub(super) u32);

#[derive(Clone, Default)]
pub enum Source {
    #[default]
    Silence,
    Sample(Arc<Sample>),
    /// A stream's two buffers.
    Pieces([Option<Piece>; 2]),
}

/// The values that a track moves to during the next tick.
#[derive(Clone, Copy, PartialEq)]
pub struct TrackParams {
    pub gains: Gains,
    pub step: Step,
    pub cut: Option<Cut>,
    pub low_pass: LowPass,
    /// A distant room that gets the track too.
    pub send: Option<u8>,
}

impl Default for TrackParams {
    fn default() -> Self {
        Self { gains: Gains::default(), step: Step::ONE, cut: None, low_pass: LowPass::default(), send: None }
    }
}

/// A stop that is exact to the frame.
#[derive(Clone, Copy, PartialEq)]
pub struct Cut {
    /// The first silent frame, from the start of the tick.
    pub at: u16,
    /// The sound fades over this many frames before it.
    pub fade: u16,
}

pub struct Start {
    pub source: Source,
    pub timeline: Timeline,
    pub cursor: Cursor,
    /// Frames into the tick.
    pub offset: usize,
    /// The gains before the first frame.
    pub from: Gains,
    pub params: TrackParams,
    pub bus: BusId,
    pub channels: usize,
    /// The channels are mixed down to one point.
    pub point: bool,
}

pub enum Command {
    Grow(Pool),
    Start(TrackId, Box<Start>),
    Params(TrackId, TrackParams),
    Feed(TrackId, Source),
    /// Comes back with the track's source, or with none if the track still sounds because its commands were late.
    Release(TrackId, Option<Source>),
    AddBus(Option<MixerBus>),
    Bus(BusId, Route),
    Effects(BusId, Chain),
    Room(usize, Option<Box<Room>>),
    /// Sends the mix to this room's reverb.
    Listen(Option<usize>),
}

#[derive(Default)]
pub struct Batch {
    pub due: Frame,
    pub applied: Frame,
    pub commands: Vec<Command>,
}
