//! Service account tokens: JSON Web Tokens that are good for this run of this server only.

use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD;
use remuda_model::Time;
use ring::hmac;
use ring::rand::SystemRandom;
use serde_json::{Value, json};

use crate::json::Json;
use crate::resource::Resource;
use crate::store::{Doc, Key, Store};

pub(crate) const AUDIENCE: &str = "https://kubernetes.default.svc";
const HEADER: &str = r#"{"alg":"HS256","typ":"JWT"}"#;

#[derive(Clone)]
pub(crate) struct Issuer(hmac::Key);

/// The service account that a token stands for.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Account {
    pub(crate) key: Key,
    pub(crate) uid: String,
}

impl Account {
    /// A token dies with its service account.
    pub(crate) fn exists(&self, store: &Store) -> bool {
        store.get(Resource::SERVICE_ACCOUNTS, &self.key).is_some_and(|doc| *doc.uid == self.uid)
    }

    pub(crate) fn user_name(&self) -> String {
        format!("system:serviceaccount:{}:{}", self.key.namespace, self.key.name)
    }
}

impl Issuer {
    pub(crate) fn new() -> Issuer {
        let key = hmac::Key::generate(hmac::HMAC_SHA256, &SystemRandom::new());
        Issuer(key.expect("the system gave random numbers for the server's own token"))
    }

    pub(crate) fn issue(&self, account: &Doc, audiences: &[&str], expires: Option<Time>) -> String {
        let Key { namespace, name } = &account.key;
        let mut claims = json!({
            "iss": AUDIENCE, "aud": audiences, "sub": format!("system:serviceaccount:{namespace}:{name}"),
            "kubernetes.io": {"namespace": **namespace, "serviceaccount": {"name": **name, "uid": account.uid}},
        });
        claims.set("exp", expires.map(|time| time.0 / 1000));
        let signed = [HEADER, &claims.to_string()].map(|part| BASE64_URL_SAFE_NO_PAD.encode(part)).join(".");
        format!("{signed}.{}", BASE64_URL_SAFE_NO_PAD.encode(hmac::sign(&self.0, signed.as_bytes())))
    }

    pub(crate) fn verify(&self, token: &str, audience: &str, now: Time) -> Option<Account> {
        let (signed, signature) = token.rsplit_once('.')?;
        hmac::verify(&self.0, signed.as_bytes(), &BASE64_URL_SAFE_NO_PAD.decode(signature).ok()?).ok()?;
        let claims = BASE64_URL_SAFE_NO_PAD.decode(signed.split_once('.')?.1).ok()?;
        let claims: Value = serde_json::from_slice(&claims).ok()?;
        let is_good =
            claims.texts("aud").contains(&audience) && claims["exp"].as_i64().is_none_or(|it| it > now.0 / 1000);
        let subject = &claims["kubernetes.io"];
        is_good.then(|| Account {
            key: Key::new(subject.text("namespace"), subject.text("serviceaccount.name")),
            uid: subject.text("serviceaccount.uid").to_owned(),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_token_is_good_only_as_issued_and_until_it_expires() {
        let robot =
            json!({"apiVersion": "v1", "kind": "ServiceAccount", "metadata": {"name": "robot", "namespace": "shop"}});
        let (robot, issuer) = (Store::default().put(Resource::SERVICE_ACCOUNTS, robot), Issuer::new());
        let token = issuer.issue(&robot, &[AUDIENCE], Some(Time(600_000)));
        let account = issuer.verify(&token, AUDIENCE, Time(599_000)).unwrap();
        assert_eq!((account.user_name().as_str(), &*account.uid), ("system:serviceaccount:shop:robot", &*robot.uid));
        assert_eq!(issuer.verify(&token, AUDIENCE, Time(600_000)), None);
        assert_eq!(issuer.verify(&token, "vault", Time(0)), None);
        assert_eq!(issuer.verify(&token.replacen('.', ".e", 1), AUDIENCE, Time(0)), None);
        assert_eq!(Issuer::new().verify(&token, AUDIENCE, Time(0)), None);
    }
}
