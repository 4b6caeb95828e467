//! PrecacheLists.xml.

use crate::project::*;

const LISTS: &str = "<PrecacheLists>
  <Always>
    <FlashTexs><FlashTex name='textures/hud/mud.tif' /></FlashTexs>
    <Sounds><Sound name='Sounds/Rain:' /></Sounds>
  </Always>
  <GameMode name='Multiplayer'>
    <BodyDamages><BodyDamage body='libs/body.xml' parts='libs/parts.xml' /></BodyDamages>
    <AudioHints><AudioHint name='Horn' /><AudioHint name='nope' /></AudioHints>
  </GameMode>
  <GameMode name='SinglePlayer'><CGFs><CGF name='objects/lamp.cgf' /></CGFs></GameMode>
  <Level name = 'Marsh'><Sounds><Sound name='frogs.fsb#a' /></Sounds><Ammos><Ammo name='Dart' /></Ammos></Level>
</PrecacheLists>";

#[test]
fn the_sections_that_apply_are_cached_or_announced_and_released_with_the_level() {
    let project =
        Project::new().bank("sounds/rain/roof.fsb", 1).bank("frogs.fsb", 2).bank("horn.fsb", 4).set("disk", "ssd");
    let project = project
        .preloads("<GameHints><horn><File name='horn.fsb'/></horn></GameHints>")
        .file("content/Scripts/GameRules/PrecacheLists.xml", LISTS);
    let script = "events.on('precache', function(e) print(e.list, e.type, e.name or e.body .. '+' .. e.parts) end)
        local function show() print(cache.stats().groups.level / 1024, hints.refs('horn')) end
        level.load('marsh', { mode = 'multiplayer' }) wait(0.1) show()
        level.load('hill') print(cache.entry('sounds/rain/roof.fsb').state) show() level.unload() show()";
    let (_, lines) = project.file("scripts/levels/marsh.lua", "").file("scripts/levels/hill.lua", "").run(0.2, script);
    assert_eq!(
        lines.printed(),
        "FlashTexs FlashTex textures/hud/mud.tif, BodyDamages BodyDamage libs/body.xml+libs/parts.xml, Ammos Ammo Dart, 3 1, \
         FlashTexs FlashTex textures/hud/mud.tif, CGFs CGF objects/lamp.cgf, cached, 1 0, 0 0"
    );
    assert_eq!(lines.warnings, ["content/Scripts/GameRules/PrecacheLists.xml:8: there is no hint 'nope'"]);
}

#[test]
fn broken_lists_are_named_and_the_level_still_runs() {
    let project = Project::new()
        .file("content/Scripts/GameRules/PrecacheLists.xml", "<PrecacheLists>\n<Always>")
        .file("scripts/levels/a.lua", "print('ran')");
    let (_, lines) = project.attempt(0.1, "level.load('a')");
    assert_eq!(lines.printed(), "ran");
    assert_eq!(lines.errors, ["content/Scripts/GameRules/PrecacheLists.xml:2: <Always> is never closed"]);
}
