//! Finding the server, and listing and choosing its devices.

use super::*;

/// Plays a steady level for a moment. Gives the exit status, the messages, and whether the sink `t` got the sound.
fn play(project: &Project, arguments: &[&str], variables: &[(&str, &str)]) -> (i32, String, bool) {
    let heard_before = captured(project).len();
    let mut hark = private(project.command(&[&["play", "--seconds", "0.7"], arguments].concat()), project);
    let output = hark.envs(variables.iter().copied()).output().unwrap();
    let is_heard = captured(project)[heard_before..].contains(&(0.5 * HALF_POWER as f32));
    until(|| captured(project).last() == Some(&0.0));
    (output.status.code().unwrap(), String::from_utf8(output.stderr).unwrap(), is_heard)
}

#[test]
#[ignore = "needs PulseAudio"]
fn devices_are_listed_and_chosen_and_a_wrong_name_gives_the_choices() {
    let script = "sound.play('dc.wav', { loop = true })";
    let project = Project::new().set("device_buffer", 0.1).file("scripts/main.lua", script);
    let _server = serve(&project, "front-left,front-right");
    pactl(&project, &["load-module", "module-null-sink", "sink_name=other", "sink_properties=device.description=Desk"]);
    // The recorder would otherwise follow the default sink.
    pactl(&project, &["set-default-source", "t.monitor"]);
    pactl(&project, &["set-default-sink", "other"]);
    let alsa = "pcm.!default { type pulse }\npcm.t { type pulse device t hint.description Recorded }";
    std::fs::write(project.path("alsa.conf"), alsa).unwrap();

    let listed = private(project.command(&["devices", "--json"]), &project).output().unwrap().stdout;
    let listed: Vec<serde_json::Value> = serde_json::from_slice(&listed).unwrap();
    let recorded = listed.iter().find(|device| device["name"] == "t").unwrap();
    assert_eq!(recorded["is_default"], false);

    assert!(!play(&project, &[], &[]).2);
    assert!(play(&project, &["--device", "t"], &[("PULSE_SINK", "other")]).2);
    assert!(play(&project, &["--device", recorded["description"].as_str().unwrap()], &[]).2);
    assert!(play(&project, &[], &[("PULSE_SINK", "t")]).2);
    let (status, said, _) = play(&project, &["--device", "attic"], &[]);
    let names = Vec::from_iter(listed.iter().map(|device| device["name"].as_str().unwrap())).join(", ");
    assert_has(&said, &format!("error: unknown audio device 'attic'; the choices are {names}\n"));
    assert_eq!(status, 1);

    if cfg!(not(feature = "alsa")) {
        let table = private(project.command(&["devices"]), &project).output().unwrap().stdout;
        assert_eq!(String::from_utf8(table).unwrap(), "  t      Null Output\n* other  Desk\n");
        let (status, said, _) = play(&project, &[], &[("PULSE_SINK", "attic")]);
        assert_has(&said, "no audio device (unknown audio device 'attic'; the choices are t, other)");
        assert_eq!(status, 0);
    }
}

/// Each case has a home of its own, and must lead both pactl and Hark to the one daemon.
#[test]
#[ignore = "needs PulseAudio"]
#[cfg(not(feature = "alsa"))]
fn the_server_is_found_wherever_pactl_finds_it() {
    let server = Project::empty().file("secret", [7; 256]);
    let _server = serve(&server, "front-left,front-right");
    let socket = server.path("socket").display().to_string();
    let port = std::net::TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
    let guard = format!("listen=127.0.0.1 port={port} auth-cookie={}", server.path("secret").display());
    pactl(&server, &["load-module", "module-native-protocol-tcp", &guard]);
    let tcp = format!("tcp:127.0.0.1:{port}");
    let names = ["/etc/machine-id", "/var/lib/dbus/machine-id", "/proc/sys/kernel/hostname"];
    let machine = names.iter().filter_map(|path| std::fs::read_to_string(path).ok()).find(|id| !id.is_empty()).unwrap();
    let machine = machine.trim();

    let conf = |path: &str| format!("echo 'default-server = {socket} ; a remark' > {path}");
    let cookie = |path: &str| format!("cp {} {path}; export PULSE_SERVER={tcp}", server.path("secret").display());
    let cases = [
        (format!("export PULSE_SERVER={socket}"), true),
        (format!("export PULSE_SERVER=\"unix:$HOME/none {{{machine}}}unix:{socket}\""), true),
        (format!("export PULSE_SERVER={{elsewhere}}unix:{socket}"), false),
        (format!("mkdir r; ln -s {socket} r/native; export PULSE_RUNTIME_PATH=$HOME/r"), true),
        (format!("mkdir pulse; ln -s {socket} pulse/native; export XDG_RUNTIME_DIR=$HOME"), true),
        (format!("mkdir -m 700 r; ln -s {socket} r/native; ln -s $HOME/r .config/pulse/{machine}-runtime"), true),
        (conf(".config/pulse/client.conf"), true),
        (conf(".config/pulse/client.conf") + "; export PULSE_SERVER=$HOME/none", false),
        (conf(".config/pulse/client.conf.d/a.conf") + "; touch .config/pulse/client.conf", true),
        (conf("a") + "; export PULSE_CLIENTCONFIG=$HOME/a", true),
        (conf("a") + "; echo '.include ../../a' > .config/pulse/client.conf", true),
        (conf("client.conf") + "; export PULSE_CONFIG_PATH=$HOME", true),
        (format!("mkdir .pulse; {}", conf(".pulse/client.conf")), true),
        (cookie("unused"), false),
        (cookie(".config/pulse/cookie"), true),
        (cookie(".pulse-cookie"), true),
        (cookie("a") + "; export PULSE_COOKIE=$HOME/a", true),
        (cookie(".config/pulse/a") + "; echo 'cookie-file = a' > .config/pulse/client.conf", true),
        (format!("mkdir pulse; export XDG_CONFIG_HOME=$HOME; {}", cookie("pulse/cookie")), true),
    ];
    for (setup, is_found) in cases {
        for program in ["pactl list short sinks", "\"$0\" devices"] {
            let home = Project::empty();
            let mut shell = Command::new("sh");
            shell.env_clear().env("PATH", std::env::var_os("PATH").unwrap()).env("HOME", home.root());
            let script = format!("mkdir -p .config/pulse/client.conf.d; {setup}; {program}");
            let output = shell.current_dir(home.root()).args(["-ec", &script, env!("CARGO_BIN_EXE_hark")]).output();
            let output = output.unwrap();
            assert_eq!(output.status.success(), is_found, "{script}: {}", String::from_utf8_lossy(&output.stderr));
        }
    }
}
