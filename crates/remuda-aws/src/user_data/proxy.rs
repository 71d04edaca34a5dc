//! The proxy variables of a pool's Secret.

use std::collections::BTreeMap;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;

const NAMES: [&str; 3] = ["HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY"];
/// Through a proxy, a node would find neither itself nor the instance metadata service.
const NEVER_PROXIED: [&str; 3] = ["localhost", "127.0.0.1", "169.254.169.254"];

/// From keys such as `httpProxy` or `HTTP_PROXY`, or from a JSON file of such keys under any name.
pub(super) fn variables(secret: &BTreeMap<String, String>) -> Result<Vec<(&'static str, String)>, String> {
    let decoded = |data: &String| String::from_utf8(STANDARD.decode(data).ok()?).ok();
    let mut entries: Vec<(String, String)> =
        secret.iter().filter_map(|(key, data)| Some((key.clone(), decoded(data)?))).collect();
    let files = entries.iter().filter_map(|(_, text)| serde_json::from_str::<serde_json::Map<_, _>>(text).ok());
    let filed: Vec<_> = files.flatten().filter_map(|(key, value)| Some((key, value.as_str()?.to_owned()))).collect();
    entries.extend(filed);
    let plain = |name: &str| name.replace(['_', '-'], "").to_ascii_lowercase();
    let [http, https, exempt] = NAMES.map(|name| {
        entries.iter().find(|(key, _)| plain(key) == plain(name)).map(|(_, value)| value.trim()).unwrap_or_default()
    });
    if http.is_empty() && https.is_empty() {
        return Err("its proxy Secret has neither httpProxy nor httpsProxy".into());
    }
    let mut exempt: Vec<&str> = exempt.split([',', ' ', '\t', '\r', '\n']).filter(|host| !host.is_empty()).collect();
    exempt.extend(NEVER_PROXIED.into_iter().filter(|host| !exempt.contains(host)).collect::<Vec<_>>());
    let variables = NAMES.into_iter().zip([http.to_owned(), https.to_owned(), exempt.join(",")]);
    let checked = variables.filter(|(_, value)| !value.is_empty()).map(|(name, value)| {
        if value.bytes().all(|byte| byte.is_ascii_graphic()) {
            Ok((name, value))
        } else {
            Err(format!("in its proxy Secret, {name} has a space, a line break or other than ASCII; percent-encode it"))
        }
    });
    checked.collect()
}
