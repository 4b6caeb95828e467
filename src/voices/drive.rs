//! Telling the mixer about each voice, and moving each on by a tick.

use super::ramp::Ramp;
use super::voice::{Feed, Shape};
use super::{Feeling, Notice, TickContext, Voice, Voices};
use crate::base::{Error, ErrorKind, Event, Frame, Reason, TICK, TICK_FRAMES};
use crate::dsp::Gains;
use crate::mixer::{Aim, Cut, Source, Start};

/// A stop on an exact frame is smoothed over the millisecond before it.
const SMOOTHING: u16 = 48;
/// However short a loop is, its markers fire no more than this often in a tick.
const MAX_MARKERS: usize = 64;

impl Voices {
    pub fn drive(&mut self, context: &mut TickContext) {
        let now = context.now();
        for voice in &mut self.live {
            if let Some((reason, frame)) = voice.drive(context, now, &mut self.notices) {
                if let Some((track, _)) = voice.track.take() {
                    context.link.release(track);
                }
                self.finishing.push((voice.id, reason, frame));
            }
        }
    }
}

impl Voice {
    /// Gives why and when it ends, if that is inside this tick.
    #[inline]
    fn drive(&mut self, context: &mut TickContext, now: Frame, notices: &mut Vec<Notice>) -> Option<(Reason, Frame)> {
        if self.frozen {
            self.stand_still(context, now);
            return None;
        }
        let stopped =
            self.stop.filter(|stop| stop.end() <= now + TICK_FRAMES).map(|stop| (stop.reason, stop.end().max(now)));
        let ready = (self.running && self.barred.is_some()) || self.is_ready(&mut context.cache);
        if let Feed::Stream(_, Some(id)) = self.feed
            && !ready
            && context.cache.stream(id).is_none_or(|(_, failed)| failed)
        {
            self.detach(&mut context.link);
            return Some((Reason::Failed, now));
        }
        let mut offset = 0;
        let beginning = !self.started;
        if !self.running {
            if self.held || self.start_at >= now + TICK_FRAMES {
                return stopped;
            } else if !ready {
                let late = !self.started && self.patience.is_some_and(|patience| now >= self.start_at + patience);
                return stopped.or(late.then_some((Reason::TooLate, now)));
            }
            offset = self.start_at.saturating_sub(now) as usize;
            self.begin(now + offset as Frame);
            self.announce_feelings(context, now + offset as Frame, notices);
        }
        let shape = self.shape?;

        if !self.looping && self.unheard != Some(Reason::OutOfRange) {
            self.barred = self.unheard.filter(|_| !self.music);
        }
        if self.unheard.is_none() && !ready {
            self.starve(context);
        } else if self.unheard.is_some() {
            self.detach(&mut context.link);
        } else {
            self.sound(context, &shape, now, offset, beginning);
        }
        if self.unheard != self.traced {
            self.traced = self.unheard;
            let (voice, sound) = (self.serial, context.cache.sound_name(self.sound));
            if let Some(reason) = self.unheard {
                context.trace.record(|| Event::VoiceVirtual { voice, sound, reason });
            }
        }

        let (from, end) = (self.cursor, shape.timeline.end());
        self.cursor = from.after(self.aim.step, TICK - offset);
        if shape.has_markers {
            self.pass_markers(context, &shape, from.frame, notices);
        }
        let finished = (self.cursor.frame >= end)
            .then(|| (Reason::Finished, now + (offset + from.frames_before(end, self.aim.step, TICK)) as Frame));
        finished.filter(|finish| stopped.is_none_or(|stop| finish.1 <= stop.1)).or(stopped)
    }

    fn stand_still(&mut self, context: &mut TickContext, now: Frame) {
        self.detach(&mut context.link);
        for ramp in [&mut self.volume, &mut self.pitch, &mut self.envelope] {
            ramp.hold(now, TICK_FRAMES);
        }
        self.start_at += if self.running { 0 } else { TICK_FRAMES };
        if let Some(stop) = &mut self.stop {
            stop.at += TICK_FRAMES;
        }
    }

    /// Starts its cursor at `frame`.
    fn begin(&mut self, frame: Frame) {
        self.running = true;
        if !std::mem::replace(&mut self.started, true) {
            self.envelope = Ramp::new(0.0, 1.0, frame, self.fade_in);
            self.barred = (self.beyond && !self.looping).then_some(Reason::OutOfRange);
        }
    }

    /// A shake is felt even if the sound is culled, but not from out of range.
    fn announce_feelings(&mut self, context: &mut TickContext, frame: Frame, notices: &mut Vec<Notice>) {
        let feelings = self.trim.as_mut().map(|trim| std::mem::take(&mut trim.feelings));
        for feeling in feelings.into_iter().flatten().filter(|_| !self.beyond) {
            let voice = self.serial;
            context.trace.record(|| {
                if let Feeling::Shake(_) = feeling {
                    Event::Shake { voice, frame }
                } else {
                    Event::Rumble { voice, frame }
                }
            });
            notices.push(Notice::Feel(self.group.unwrap_or(self.id), feeling, self.nearness.into(), frame));
        }
    }

    /// Its stream is behind. It keeps time, and is heard again when the disk catches up.
    fn starve(&mut self, context: &mut TickContext) {
        if self.track.is_some() {
            context
                .trace
                .record(|| Event::Underrun { voice: self.serial, sound: context.cache.sound_name(self.sound) });
            context.trace.warn(&Error::of(
                ErrorKind::Underrun,
                format!(
                    "'{}' has gaps: the disk cannot keep up with the streams",
                    context.cache.sound_name(self.sound)
                ),
            ));
        }
        self.unheard = self.traced.or(Some(Reason::TooLate));
        self.detach(&mut context.link);
    }

    #[inline]
    fn sound(&mut self, context: &mut TickContext, shape: &Shape, now: Frame, offset: usize, beginning: bool) {
        let scaled = |gain: f32| self.aim.gains.map(|part| part * gain);
        let cut = self.stop.filter(|stop| stop.fade == 0 && stop.at < now + TICK_FRAMES + Frame::from(SMOOTHING));
        let cut = cut
            .map(|stop| Cut { at: stop.at.saturating_sub(now) as u16, fade: if stop.joined { 0 } else { SMOOTHING } });
        let aim = Aim { gains: scaled(self.fade(now + TICK_FRAMES)), cut, ..self.aim };
        let mut pieces = None;
        if let Feed::Stream(_, Some(id)) = self.feed
            && let Some((stream, _)) = context.cache.stream(id)
            && (std::mem::take(&mut stream.fresh) || self.track.is_none())
        {
            pieces = Some(Source::Pieces(stream.pieces()));
        }
        if let Some((track, sent)) = &mut self.track {
            if let Some(pieces) = pieces {
                context.link.feed(*track, pieces);
            }
            if std::mem::replace(sent, aim) != aim {
                context.link.aim(*track, aim);
            }
            return;
        }

        // From its very start a sound has its full gain at once. From anywhere else it fades in, or it would click.
        let frame = now + offset as Frame;
        let region = self.extra.as_ref().is_some_and(|extra| extra.region.is_some());
        let rising = self.volume.at(frame) / self.volume.at(now + TICK_FRAMES).max(f32::MIN_POSITIVE);
        let from = if beginning && (self.cursor.frame == 0 || region) {
            scaled(self.fade(frame) * rising.min(1e6))
        } else {
            Gains::default()
        };
        let source = match &self.feed {
            Feed::Sample(sample) => Source::Sample(sample.clone()),
            _ => pieces.unwrap_or_default(),
        };
        let (timeline, channels, point) = (shape.timeline, shape.channels, self.motion.is_some());
        let start = Start { source, timeline, cursor: self.cursor, offset, from, aim, bus: self.bus, channels, point };
        self.track = Some((context.link.start(start), aim));
        self.heard = true;
        context.trace.record(|| Event::VoiceStart {
            voice: self.serial,
            sound: context.cache.sound_name(self.sound),
            frame,
        });
    }

    /// Reports the markers between unrolled frame `from` and the cursor.
    fn pass_markers(&self, context: &TickContext, shape: &Shape, mut from: u64, notices: &mut Vec<Notice>) {
        let markers = context.cache.sound_info(self.sound).map_or(&[][..], |info| &info.markers);
        let room = notices.len() + MAX_MARKERS;
        while let Some((frame, run)) = shape.timeline.locate(from).filter(|_| from < self.cursor.frame) {
            let run = run.min(self.cursor.frame - from);
            // A marker may stand just after a sound's last frame.
            let end = if from + run == shape.timeline.end() { frame + run + 1 } else { frame + run };
            let ahead = &markers[markers.partition_point(|marker| marker.frame < frame)..];
            let passed = ahead.iter().take_while(|marker| marker.frame < end).take(room - notices.len());
            notices.extend(passed.map(|marker| Notice::Marker(self.group.unwrap_or(self.id), marker.name.clone())));
            from += run;
        }
    }
}
