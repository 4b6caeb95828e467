//! One handle for all the voices of a play of a patch. It ends when the last of them does.

use super::{HandleTarget, TickContext, Voice, Voices};
use crate::base::{Reason, VoiceId};

impl Voices {
    pub fn group(&mut self, mut members: Vec<VoiceId>) -> VoiceId {
        let first = members.first().copied().unwrap_or_default();
        members.retain(|&member| self.get(member).is_some());
        if members.len() <= 1 {
            return members.pop().unwrap_or(first);
        }
        let id = self.records.insert(HandleTarget::Group(members));
        self.each(id, |voice| voice.group = Some(id));
        id
    }

    /// Ends `id`, whose handle then stands for `successor`.
    pub fn supersede(&mut self, context: &mut TickContext, id: VoiceId, successor: VoiceId) {
        let notices = self.notices.len();
        self.end(context, id, Reason::Replaced);
        if self.get(successor).is_some() && self.records.contains_key(id) {
            self.notices.truncate(notices);
            self.remembered.pop_back_if(|last| *last == id);
            self.records[id] = HandleTarget::Group(self.members(successor).collect());
            self.each(id, |voice| voice.group = Some(id));
            if let Some(HandleTarget::Group(_)) = self.records.get(successor) {
                self.records.remove(successor);
            }
        }
    }

    /// The voices that a handle stands for.
    pub(super) fn members(&self, id: VoiceId) -> impl Iterator<Item = VoiceId> + use<> {
        let members =
            if let Some(HandleTarget::Group(members)) = self.records.get(id) { members.clone() } else { Vec::new() };
        members.is_empty().then_some(id).into_iter().chain(members)
    }

    pub fn each(&mut self, id: VoiceId, mut change: impl FnMut(&mut Voice)) {
        self.members(id).for_each(|member| self.get_mut(member).into_iter().for_each(&mut change));
    }

    /// Returns whether `member` was the last.
    pub(super) fn leave_group(&mut self, id: VoiceId, member: VoiceId) -> bool {
        let Some(HandleTarget::Group(members)) = self.records.get_mut(id) else { return false };
        members.retain(|&other| other != member);
        members.is_empty()
    }
}
