//! One handle for all the voices of a play of a patch. It ends when the last of them does.

use super::{Io, PlayOptions, Record, Voice, Voices};
use crate::base::{Frame, Reason, VoiceId};
use crate::cache::SoundId;

/// The patch and the options of a play that has an `id`, which a save needs.
pub type Played = (SoundId, PlayOptions);

pub struct Group {
    pub members: Vec<VoiceId>,
    played: Option<Box<Played>>,
}

impl Voices {
    pub fn group(&mut self, mut members: Vec<VoiceId>, played: Option<Box<Played>>) -> VoiceId {
        let first = members.first().copied().unwrap_or_default();
        members.retain(|&member| self.get(member).is_some());
        if members.is_empty() || (members.len() == 1 && played.is_none()) {
            return members.pop().unwrap_or(first);
        }
        let id = self.records.insert(Record::Group(Box::new(Group { members, played })));
        self.each(id, |voice| voice.group = Some(id));
        id
    }

    /// Ends `id`, whose handle then stands for `successor`.
    pub fn supersede(&mut self, io: &mut Io, id: VoiceId, successor: VoiceId) {
        let notices = self.notices.len();
        self.end(io, id, Reason::Replaced);
        if self.get(successor).is_some() && self.records.contains_key(id) {
            self.notices.truncate(notices);
            self.remembered.pop_back_if(|last| *last == id);
            let (members, played) =
                (self.members(successor).collect(), self.patch_of(successor).cloned().map(Box::new));
            self.records[id] = Record::Group(Box::new(Group { members, played }));
            self.each(id, |voice| voice.group = Some(id));
            if let Some(Record::Group(_)) = self.records.get(successor) {
                self.records.remove(successor);
            }
        }
    }

    /// The voices that a handle stands for.
    pub(super) fn members(&self, id: VoiceId) -> impl Iterator<Item = VoiceId> + use<> {
        let members =
            if let Some(Record::Group(group)) = self.records.get(id) { group.members.clone() } else { Vec::new() };
        members.is_empty().then_some(id).into_iter().chain(members)
    }

    pub fn each(&mut self, id: VoiceId, mut change: impl FnMut(&mut Voice)) {
        self.members(id).for_each(|member| self.get_mut(member).into_iter().for_each(&mut change));
    }

    /// Whether `member` was the last.
    pub(super) fn leave_group(&mut self, id: VoiceId, member: VoiceId) -> bool {
        let Some(Record::Group(group)) = self.records.get_mut(id) else { return false };
        group.members.retain(|&other| other != member);
        group.members.is_empty()
    }

    pub fn patch_of(&self, id: VoiceId) -> Option<&Played> {
        if let Record::Group(group) = self.records.get(id)? { group.played.as_deref() } else { None }
    }

    /// The sound or patch of a loop that is not stopping, and options that would play it again from where it is.
    pub fn loop_as_played(&self, id: VoiceId, now: Frame) -> Option<(&Voice, Played)> {
        let voice = self.get(id).filter(|voice| voice.looping && !voice.is_stopping())?;
        let own = voice.options(now);
        let Some((patch, played)) = self.patch_of(id) else { return Some((voice, (voice.sound, own))) };
        // The voice's other options have the patch's own worked in, which a new play would add again.
        let PlayOptions { volume, pitch, position, start, .. } = own;
        Some((
            voice,
            (*patch, PlayOptions { volume, pitch, position, start, delay: None, fade_in: None, ..played.clone() }),
        ))
    }

    pub fn patch_of_mut(&mut self, id: VoiceId) -> Option<&mut Played> {
        if let Record::Group(group) = self.records.get_mut(id)? { group.played.as_deref_mut() } else { None }
    }
}
