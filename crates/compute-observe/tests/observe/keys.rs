use compute_observe::{Owner, owned_key, params_key};

#[track_caller]
fn assert_parts(key: &str, shader: Option<&str>, name: &str, serial: Option<u64>) {
    let owner = Owner::parse(key);
    assert_eq!(
        (owner.shader.as_deref(), owner.name.as_str(), owner.serial),
        (shader, name, serial)
    );
}

#[test]
fn any_name_survives_a_round_trip() {
    assert_eq!(owned_key("g", "data", 3), "g::data#3");
    for name in ["data", "", "a::b", "a#1", "#", ":x", "température"] {
        for serial in [0, 1, 10, u64::MAX] {
            assert_parts(&owned_key("g", name, serial), Some("g"), name, Some(serial));
        }
    }
}

#[test]
fn the_params_uniform_has_no_serial() {
    assert_parts(&params_key("g"), Some("g"), "__params", None);
}

#[test]
fn a_bare_key_is_all_name() {
    for key in ["data", "", "data#3", "a:b", "::data#1"] {
        assert_parts(key, None, key, None);
    }
}

#[test]
fn only_plain_digits_are_a_serial() {
    for name in [
        "a#",
        "a#x",
        "a#01",
        "a#+1",
        "a#-1",
        "a#18446744073709551616",
    ] {
        assert_parts(&format!("g::{name}"), Some("g"), name, None);
    }
}
