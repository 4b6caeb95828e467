use crate::stepping::*;

const HINTS: [&str; 4] = ["gun_fp", "gun_3p", "att_scope_fp", "att_scope_3p"];
const HELPERS: &str = "local items, you = require('items'), players.get()
    local function refs() print(hints.refs('gun_fp') .. hints.refs('gun_3p') .. hints.refs('att_scope_fp') .. hints.refs('att_scope_3p')) end
    events.on('refs', refs) ";

#[test]
fn each_item_holds_the_hint_for_its_owners_view() {
    let script =
        "local soldiers = {} for i = 1, 3 do soldiers[i] = actors.spawn() items.pickup(soldiers[i], 'Gun') end refs()
        local gun = items.of(soldiers[1], 'gun')[1] gun:attach('scope') gun:attach('Scope') refs()
        gun:give(you) refs() print(gun:wait(), gun:owner() == you, gun == items.of(you)[1])
        items.view(you, '3p') refs() items.view(you) gun:detach('scope') refs()
        soldiers[2]:destroy() refs() items.active(soldiers[3], false) refs() items.active(soldiers[3], true) refs()
        gun:drop() gun:drop() gun:give(you) refs() print(cache.entry('gun_fp.fsb').state)
        items.pickup(soldiers[2], 'gun') items.pickup(you, 'no_hint') refs()";
    let lines = hinted(&HINTS).run(1.0, &format!("{HELPERS}{script}")).1;
    assert_eq!(
        lines.printed(),
        "0300, 0301, 1210, true true true, 0301, 1200, 1100, 1000, 1100, 0100, removable, 0100"
    );
    assert_eq!(lines.warnings, [""; 0]);
}

#[test]
fn a_change_of_view_releases_first_so_the_new_bank_has_the_old_ones_room() {
    let script = "local gun = items.pickup(you, 'gun') gun:wait() items.view(you, '3p') print(gun:wait())";
    assert_eq!(hinted(&HINTS).set("s_FileCacheManagerSize", 0.15).prints(1.0, &format!("{HELPERS}{script}")), "true");
}

#[test]
fn items_survive_reloads_and_saves_and_go_with_their_script() {
    let level = |body: &str| {
        format!("{HELPERS} local guard = actors.spawn{{ name = 'guard' }} {body}
            events.on('loot', function() items.of(guard)[1]:give(you) items.of(you)[1]:attach('scope') items.pickup(guard, 'gun') end)")
    };
    let (armed, path) = (level("items.pickup(guard, 'gun'):wait()"), "scripts/levels/l.lua");
    let project = hinted(&HINTS).file(path, &armed);
    let mut run = project.start("if not level.name() then level.load('l') end events.on('leave', level.unload)");
    run.wait(0.1)
        .emit("loot")
        .emit("refs")
        .edit(path, &armed)
        .emit("refs")
        .save_and_load()
        .save_and_load()
        .emit("refs");
    assert_eq!(run.printed(), "1110, 1110, 1110");
    assert_ne!(run.edit(path, level("items.pickup(you, 'gun') items.of(guard)[1]:drop() error('no')")).errors(), "");
    assert_eq!(run.emit("refs").edit(path, level("")).emit("refs").printed(), "1110, 0100");
    assert_eq!(run.emit("leave").refs("gun_3p"), 0);
}
