//! Which server, sink and cookie to use. The rules are libpulse's: see pulse-client.conf(5) and pulseaudio(1).

use super::address::ServerAddress;
use std::collections::BTreeMap;
use std::ffi::OsString;
use std::io::Read;
use std::path::{Path, PathBuf};

const COOKIE_BYTES: usize = 256;
/// How many files `.include` may bring in, which ends a file that includes itself.
const MAX_INCLUDES: usize = 64;

pub struct ClientConfig {
    /// In the order in which they are tried.
    pub servers: Vec<ServerAddress>,
    /// None leaves the choice to the server.
    pub sink: Option<String>,
    cookie_files: Vec<PathBuf>,
}

/// What a configuration is worked out from.
struct Surroundings {
    variables: BTreeMap<OsString, OsString>,
    home: PathBuf,
    /// Where `etc` and `var` are.
    root: PathBuf,
}

impl ClientConfig {
    pub fn of_this_process() -> Self {
        let home = std::env::home_dir().unwrap_or_default();
        Surroundings { variables: std::env::vars_os().collect(), home, root: "/".into() }.config()
    }

    /// With no cookie it is zeros, which a server that trusts its own user accepts.
    pub fn cookie(&self) -> Vec<u8> {
        let read = |path| {
            let mut cookie = vec![0; COOKIE_BYTES];
            std::fs::File::open(path).and_then(|mut file| file.read_exact(&mut cookie)).ok().map(|()| cookie)
        };
        self.cookie_files.iter().find_map(read).unwrap_or_else(|| vec![0; COOKIE_BYTES])
    }
}

impl Surroundings {
    fn path(&self, variable: &str) -> Option<PathBuf> {
        self.variables.get(&OsString::from(variable)).map(PathBuf::from)
    }

    fn text(&self, variable: &str) -> Option<String> {
        self.path(variable).map(|text| text.to_string_lossy().into_owned())
    }

    fn config(&self) -> ClientConfig {
        let file = self.read_client_conf();
        let servers = match self.text("PULSE_SERVER").or(file.get("default-server")) {
            Some(list) => {
                let names = self.machine_names();
                list.split_whitespace().filter_map(|text| ServerAddress::parse(text, &names)).collect()
            }
            None => self.usual_servers(&file),
        };
        let sink = self.text("PULSE_SINK").or(file.get("default-sink")).filter(|name| !name.is_empty());
        let cookies = [self.path("PULSE_COOKIE"), file.get("cookie-file").map(PathBuf::from), Some("cookie".into())];
        let cookies = cookies.into_iter().flatten().map(|path| self.config_folder().join(path));
        ClientConfig { servers, sink, cookie_files: cookies.chain([self.home.join(".pulse-cookie")]).collect() }
    }

    /// Where to look when no server is named.
    fn usual_servers(&self, file: &ClientConfFile) -> Vec<ServerAddress> {
        let sockets = [self.runtime_folder().join("native"), self.root.join("var/run/pulse/native")];
        let mut hosts = Vec::new();
        if file.is_on("auto-connect-localhost") {
            hosts.extend(["tcp4:127.0.0.1", "tcp6:[::1]"]);
        }
        let display = self.text("DISPLAY").unwrap_or_default();
        if file.is_on("auto-connect-display") {
            hosts.extend(display.split(':').next().filter(|host| !host.is_empty()));
        }
        let hosts = hosts.into_iter().filter_map(|host| ServerAddress::parse(host, &[]));
        sockets.into_iter().map(ServerAddress::Unix).chain(hosts).collect()
    }

    fn config_folder(&self) -> PathBuf {
        self.path("XDG_CONFIG_HOME").unwrap_or(self.home.join(".config")).join("pulse")
    }

    fn runtime_folder(&self) -> PathBuf {
        let named = self.path("PULSE_RUNTIME_PATH").or(self.path("XDG_RUNTIME_DIR").map(|folder| folder.join("pulse")));
        named.unwrap_or_else(|| {
            let old_folder = self.home.join(".pulse");
            let folder = if old_folder.exists() { old_folder } else { self.config_folder() };
            folder.join(format!("{}-runtime", self.machine_names().first().map_or("", String::as_str)))
        })
    }

    /// The machine's id first, if it has one, and its host name last.
    fn machine_names(&self) -> Vec<String> {
        let files = ["etc/machine-id", "var/lib/dbus/machine-id", "proc/sys/kernel/hostname"];
        let texts = files.into_iter().filter_map(|file| std::fs::read_to_string(self.root.join(file)).ok());
        texts.map(|text| text.trim().to_string()).filter(|name| !name.is_empty()).collect()
    }

    /// Only the first `client.conf` that exists is read, and then the files of the folder `.d` beside it.
    fn read_client_conf(&self) -> ClientConfFile {
        let mut folders = match self.path("PULSE_CONFIG_PATH") {
            Some(folder) => vec![folder],
            None => vec![self.home.join(".pulse"), self.home.join(".config/pulse")],
        };
        folders.push(self.root.join("etc/pulse"));
        let usual = || folders.iter().map(|folder| folder.join("client.conf")).find(|path| path.exists());
        let mut file = ClientConfFile::default();
        if let Some(main) = self.path("PULSE_CLIENTCONFIG").or_else(usual).filter(|path| path.exists()) {
            let entries = main.with_added_extension("d").read_dir().into_iter().flatten().flatten();
            let mut further = Vec::from_iter(entries.map(|entry| entry.path()));
            further.retain(|path| path.extension().is_some_and(|ending| ending == "conf"));
            further.sort();
            [main].iter().chain(&further).for_each(|path| file.read(path));
        }
        file
    }
}

#[derive(Default)]
struct ClientConfFile {
    values: BTreeMap<String, String>,
    includes: usize,
}

impl ClientConfFile {
    fn read(&mut self, path: &Path) {
        for line in String::from_utf8_lossy(&std::fs::read(path).unwrap_or_default()).lines() {
            let line = line.split(['#', ';']).next().unwrap_or_default().trim();
            if let Some(included) = line.strip_prefix(".include ") {
                self.includes += 1;
                if self.includes <= MAX_INCLUDES {
                    self.read(&path.with_file_name("").join(included.trim()));
                }
            } else if let Some((name, value)) = line.split_once('=') {
                self.values.insert(name.trim().into(), value.trim().into());
            }
        }
    }

    /// An empty value unsets an earlier one.
    fn get(&self, name: &str) -> Option<String> {
        self.values.get(name).filter(|value| !value.is_empty()).cloned()
    }

    fn is_on(&self, name: &str) -> bool {
        self.get(name).is_some_and(|value| ["1", "y", "t", "yes", "true", "on"].contains(&&*value.to_lowercase()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The servers, on a machine that has only these variables and files. Nothing is connected to.
    fn servers(variables: &[(&str, &str)], files: &[(&str, &str)]) -> String {
        let root = tempfile::tempdir().unwrap();
        for (path, text) in files {
            let path = root.path().join(path);
            std::fs::create_dir_all(path.parent().unwrap()).unwrap();
            std::fs::write(path, text).unwrap();
        }
        let variables = variables.iter().map(|(name, value)| (name.into(), value.into())).collect();
        let config = Surroundings { variables, home: root.path().join("home"), root: root.path().into() }.config();
        let servers = Vec::from_iter(config.servers.iter().map(ToString::to_string));
        servers.join(" ").replace(root.path().to_str().unwrap(), "")
    }

    #[test]
    fn with_no_server_named_the_users_socket_is_tried_and_then_the_systems() {
        let id = [("etc/machine-id", "abc\n")];
        let (xdg, own) = (("XDG_RUNTIME_DIR", "/x"), ("PULSE_RUNTIME_PATH", "/p"));
        assert_eq!(servers(&[xdg, own], &id), "/p/native /var/run/pulse/native");
        assert_eq!(servers(&[xdg], &id), "/x/pulse/native /var/run/pulse/native");
        assert_eq!(servers(&[], &id), "/home/.config/pulse/abc-runtime/native /var/run/pulse/native");
    }

    #[test]
    fn the_network_is_tried_only_if_client_conf_asks_for_it() {
        let variables = [("PULSE_RUNTIME_PATH", "/p"), ("DISPLAY", "desk:0")];
        let conf = ("etc/pulse/client.conf", "auto-connect-localhost = Yes\nauto-connect-display = 1");
        let local = "/p/native /var/run/pulse/native";
        assert_eq!(servers(&variables, &[]), local);
        assert_eq!(servers(&variables, &[conf]), format!("{local} tcp4:127.0.0.1:4713 tcp6:[::1]:4713 [desk]:4713"));
    }

    #[test]
    fn a_named_server_is_the_only_one_and_the_nearest_setting_wins() {
        let system = ("etc/pulse/client.conf", "; default-server = /no\ndefault-server = /system # a remark");
        let further = ("etc/pulse/client.conf.d/a.conf", "default-server=/further");
        let user = ("home/.config/pulse/client.conf", "default-server = /user\n.include client.conf");
        assert_eq!(servers(&[], &[system]), "/system");
        assert_eq!(servers(&[], &[system, further]), "/further");
        assert_eq!(servers(&[], &[system, further, user]), "/user");
        assert_eq!(servers(&[("PULSE_SERVER", "/a  {other}/b unix:/c")], &[user]), "/a /c");
    }
}
