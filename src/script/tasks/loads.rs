//! Tasks that wait for files.

use super::{AwaitedLoad, Job, Trigger, resume, start};
use crate::base::{Result, Word};
use crate::cache::RequestStatus;
use crate::script::binding::Handle;
use crate::script::{api, host_state};
use mlua::{IntoLuaMulti, Lua, MultiValue};

/// What waiting on a load gives: `true`, or `false`, the reason and the files that failed. None while it is loading.
pub fn load_result(lua: &Lua, load: AwaitedLoad) -> Result<Option<MultiValue>> {
    let status = match load {
        AwaitedLoad::Request(request) => host_state(lua).engine.request_status(request),
        AwaitedLoad::Asset(asset) => host_state(lua).engine.asset_status(asset),
    };
    Ok(match status {
        RequestStatus::Loading => None,
        RequestStatus::Loaded => Some(true.into_lua_multi(lua)?),
        RequestStatus::Failed(reason, files) => {
            Some((false, reason.as_str(), api::plain(lua, &files)?).into_lua_multi(lua)?)
        }
    })
}

/// Wakes those whose files are in, or have failed.
pub fn wake_loaded(lua: &Lua) -> Result<()> {
    let waiting = host_state(lua).tasks.waiting_for(&Trigger::Load);
    for (ticket, id) in waiting {
        let task = host_state(lua)
            .tasks
            .still_waiting(ticket, id)
            .and_then(|task| Some((task.owner, task.job.clone(), task.load?)));
        let Some((owner, job, load)) = task else { continue };
        match (load_result(lua, load)?, job, load) {
            (Some(result), Job::OnLoaded(function), AwaitedLoad::Asset(asset)) => {
                host_state(lua).tasks.remove(id);
                start(lua, owner.handlers(), function, (Handle(asset), result).into_lua_multi(lua)?, None);
            }
            (Some(result), ..) => resume(lua, id, result),
            (None, ..) => {}
        }
    }
    Ok(())
}
