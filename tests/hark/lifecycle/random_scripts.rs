//! Random scripts that use every kind of object and every library.

use fastrand::Rng;

/// Something that a body declares, and what handlers may later do to it. In the Lua, `$N` is a name of its own, `$V` a
/// number from 1 to 9 that an edit may change, and `it` what the declaration gave. `state.$N` is free for handlers.
struct Template {
    declaration: &'static str,
    actions: &'static [&'static str],
    is_open_to_mods: bool,
}

const fn for_all(declaration: &'static str, actions: &'static [&'static str]) -> Template {
    Template { declaration, actions, is_open_to_mods: true }
}

const fn for_game(declaration: &'static str, actions: &'static [&'static str]) -> Template {
    Template { declaration, actions, is_open_to_mods: false }
}

const ACTOR_ACTIONS: &[&str] = &[
    "it:set{ position = {1, $V, 1} }",
    "it:move_to({9, 9, $V}, 30)",
    "it:destroy()",
    "it:set{ ambient = { sound = 'long.wav', radius = 30, volume = 0.0$V } }",
    "state.$N = it:play('long.wav', { loop = true, id = '$N', volume = 0.0$V })",
    "if state.$N then state.$N:stop() end",
];

const WALL_ACTIONS: &[&str] = &[
    "it:open()",
    "it:set{ db = -$V, open = 0.5 }",
    "it:remove()",
    "(state.$N or it):remove() state.$N = world.wall{ box = { min = {-3, 2, -3}, max = {3, 2.$V, 3} } }",
    "if state.$N then state.$N:open() end",
];

const TRIGGER_ACTIONS: &[&str] = &["it:disable()", "it:enable()", "it:reset()", "it:remove()"];

const TEMPLATES: &[Template] = &[
    for_all("actors.spawn{ name = '$N', class = 'guard', position = {$V, 3, 0} }", ACTOR_ACTIONS),
    for_all(
        "actors.spawn{ class = '$N', position = {0, 4, 0}, ambient = { sound = 'long.wav', radius = 20, volume = 0.0$V } }",
        ACTOR_ACTIONS,
    ),
    for_all("actors.spawn{ class = 'twin' }", ACTOR_ACTIONS),
    for_all(
        "(function() for _ = 1, math.random(3) do actors.spawn{ class = '$N', position = {math.random(50), $V, 0} } end end)()",
        &[
            "state.$N = actors.spawn{ class = '$N', position = {math.random(50), 0, 0} }",
            "if state.$N then state.$N:destroy() end",
        ],
    ),
    for_all("world.wall{ box = { min = {-2, 1, -2}, max = {2, 1.5, 2} }, db = -1$V }", WALL_ACTIONS),
    for_all("world.wall{ name = '$N', box = { min = {1, -2, -2}, max = {1.$V, 9, 2} } }", WALL_ACTIONS),
    for_all(
        "zones.add{ name = '$N', sphere = { center = {0, 0, 0}, radius = $V }, reverb = 'hall' }",
        &[
            "it:remove()",
            "it = zones.add{ name = '$N', sphere = { center = {0, 0, 0}, radius = 20 }, reverb = 'cave' } state.$N = it",
        ],
    ),
    for_all(
        "zones.preset('$N', { decay = $V }) and nil or zones.add{ sphere = { center = {0, 0, 0}, radius = 3 }, reverb = '$N' }",
        &["it:remove()", "zones.level{ reverb = '$N' }"],
    ),
    for_all("zones.level{ reverb = { decay = $V } }", &["zones.level{ reverb = 'none' }"]),
    for_all(
        "sound.play('long.wav', { loop = true, id = '$N', volume = 0.0$V })",
        &[
            "it:stop()",
            "it:set{ volume = 0.01, pitch = 1.5 }",
            "it:pause()",
            "it:resume()",
            "it:seek(0.$V)",
            "it = sound.play('long.wav', { loop = true, id = '$N', volume = 0.02 }) state.$N = it",
        ],
    ),
    for_all(
        "sound.define('test:$N', { sound = 'long.wav', loop = true, volume = 0.0$V }) and nil or sound.play('test:$N', { id = '$N' })",
        &["it:stop()", "state.$N = sound.play('test:$N', { id = '$N_2' })", "if state.$N then state.$N:stop() end"],
    ),
    for_all(
        "hints.define('$N', { 'a.fsb' }) and nil or { hints.load('$N'), $V > 4 and hints.load('$N') }",
        &["hints.load('$N')", "if hints.refs('$N') > 0 then hints.unload('$N') end"],
    ),
    for_all("hints.load($V > 4 and 'a' or 'b')", &["hints.load('a')", "hints.load('b') hints.unload('b')"]),
    for_all("cache.file($V > 4 and 'a.fsb' or 'b.fsb')", &["state.$N = (state.$N or 0) + 1"]),
    for_all("sound.load($V > 4 and 'dc.wav' or 'tone.wav')", &["state.$N = { math.random(), 'text' }"]),
    for_all(
        "mix.snapshot('$N', { buses = { effects = { db = -$V } } }) and nil or mix.push('$N')",
        &["it:release()", "state.$N = mix.push('$N')", "if state.$N then state.$N:release() end", "mix.release('$N')"],
    ),
    for_all(
        "mix.duck{ bus = 'music', by = 'effects', db = -$V, threshold = -110, attack = 0, release = 0 }",
        &[
            "it:release()",
            "state.$N = mix.duck{ bus = 'effects', by = 'music', db = -1, threshold = -110, attack = 0, release = 0 }",
        ],
    ),
    for_all(
        "mix.bus('$N', { volume = 0.$V })",
        &["mix.bus('$N', { volume = 0.05 })", "mix.bus('$N_2', { parent = '$N' })"],
    ),
    for_all("mix.bus('master', { volume = 0.$V })", &["mix.bus('effects', { volume = 0.$V })"]),
    for_all("params.set('speed', $V)", &["params.set('speed', 1$V)", "params.set('$N', 'gravel')"]),
    for_all("mix.hdr{ release = 0.$V }", &["mix.hdr{ preset = 'tv' }"]),
    for_all("world.raycast(function() return 0.$V end)", &["state.$N = true"]),
    for_all(
        "music.level{ song = $V > 4 and 'long.wav' or 'song.wav' }",
        &["music.event{ song = 'song.wav', transition = 'instant' }", "music.event{ silence = true }"],
    ),
    for_all(
        "tasks.every(2$V, 'beat')",
        &["it:cancel()", "state.$N = tasks.after(3$V, 'beat')", "if state.$N then state.$N:cancel() end"],
    ),
    for_all(
        "triggers.volume{ sphere = { center = {0, 0, 0}, radius = $V }, class = 'player', once = true, \
         enter = function() state.$N = (state.$N or 0) + 1 end }",
        TRIGGER_ACTIONS,
    ),
    for_all(
        "triggers.volume{ name = '$N', sphere = { center = {20, 0, 0}, radius = $V }, class = 'player', \
         enter = function() hints.load('b') end }",
        TRIGGER_ACTIONS,
    ),
    for_all(
        "flow.graph('$N', { nodes = { start = { 'Start' }, gate = { 'Logic:Once' }, late = { 'Time:Delay', delay = 2$V }, \
         hint = { 'Sound:AudioFileCache', hint = 'a' }, hum = { 'Sound:Play', sound = 'long.wav', loop = true, volume = 0.0$V } }, \
         edges = { 'start.output -> hint.Load', 'gate.Out -> hum.Play', 'gate.Out -> late.in' } })",
        &["it:send('gate.Input1')", "it:send('hint.Unload')", "it:send('hum.Stop')"],
    ),
    for_all(
        "trackview.sequence('$N', { length = 2$V, keys = { { time = 0, sound = 'long.wav', loop = true, volume = 0.01 } } })",
        &["it:play()", "it:pause()", "it:stop()", "it:seek(1)"],
    ),
    for_all(
        "items.pickup(actors.spawn{ name = '$N' }, $V > 4 and 'rifle' or 'knife')",
        &[
            "it:drop()",
            "it:attach('scope')",
            "it:give(players.get())",
            "if actors.find('$N') then actors.find('$N'):destroy() end",
            "items.pickup(players.get(), 'rifle')",
        ],
    ),
    for_game("players.get():set{ position = {0, 0, 0.$V} }", &["players.get():set{ position = {20, 0, 0} }"]),
    for_game("players.add('$N')", &["it:set{ position = {$V, 0, 0} }", "it:set_music{ song = 'song.wav' }"]),
];

/// What a mod does to the game's own things.
const MEDDLING: &[Template] = &[
    for_all(
        "actors.all{ class = 'guard' }[1]",
        &["if it then it:set{ ambient = { sound = 'dc.wav', radius = $V }, tags = { 'modded' } } end"],
    ),
    for_all("sound.replace('long.wav', 'song.wav')", &["pcall(level.unload)"]),
    for_all(
        "hints.define('a', { 'b.fsb' })",
        &["for _, actor in actors.all{ class = 'twin' } do pcall(actor.destroy, actor) end"],
    ),
];

#[derive(Clone)]
struct Statement {
    template: &'static Template,
    name: String,
    value: u32,
}

#[derive(Clone)]
pub struct Script {
    /// Starts each of its names.
    prefix: &'static str,
    statements: Vec<Statement>,
    made: usize,
}

impl Script {
    /// With the prefix `mod` it is a mod's.
    pub fn random(prefix: &'static str, random: &mut Rng) -> Self {
        let mut script = Self { prefix, statements: Vec::new(), made: 0 };
        for _ in 0..random.usize(1..10) {
            script.insert(random);
        }
        script
    }

    fn insert(&mut self, random: &mut Rng) {
        let is_mod = self.prefix == "mod";
        let own = TEMPLATES.iter().filter(|template| template.is_open_to_mods || !is_mod);
        let templates: Vec<_> = own.chain(if is_mod { MEDDLING } else { &[] }).collect();
        self.made += 1;
        let statement = Statement {
            template: templates[random.usize(..templates.len())],
            name: format!("{}{}", self.prefix, self.made),
            value: random.u32(1..10),
        };
        self.statements.insert(random.usize(..=self.statements.len()), statement);
    }

    /// A later version, with lines added, removed, retuned and moved.
    pub fn edited(&self, random: &mut Rng) -> Self {
        let mut script = self.clone();
        for _ in 0..random.usize(1..5) {
            let count = script.statements.len();
            match random.u32(0..4) {
                0 if count > 1 => drop(script.statements.remove(random.usize(..count))),
                1 => script.statements[random.usize(..count)].value = random.u32(1..10),
                2 => script.statements.swap(random.usize(..count), random.usize(..count)),
                _ => script.insert(random),
            }
        }
        script
    }

    /// The name of an event that has a handler do something.
    pub fn action(&self, random: &mut Rng) -> String {
        let statement = &self.statements[random.usize(..self.statements.len())];
        format!("{} {}", statement.name, random.usize(..statement.template.actions.len()))
    }

    pub fn text(&self) -> String {
        let libraries = ["triggers", "flow", "trackview", "items"];
        let mut text = libraries.map(|name| format!("local {name} = require('{name}')\n")).concat();
        for Statement { template, name, value } in &self.statements {
            let mut lua = format!("do local it = {}\n", template.declaration);
            for (number, action) in template.actions.iter().enumerate() {
                lua += &format!("  events.on('$N {number}', function() {action} end)\n");
            }
            text += &(lua + "end\n").replace("$N", name).replace("$V", &value.to_string());
        }
        text
    }
}
