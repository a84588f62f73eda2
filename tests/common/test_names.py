import pytest

from kubectl_kruise.common.names import is_dns_label, is_dns_subdomain, is_label_key, is_label_value


@pytest.mark.parametrize(
    ("rule", "good", "bad"),
    [
        (is_dns_label, ["a", "0-a", "a" * 63], ["", "A", "-a", "a-", "a.b", "a\n", "a" * 64]),
        (is_dns_subdomain, ["a.b-c", "a" * 253], ["", "a..b", ".a", "a.-b", "a" * 254]),
        (is_label_value, ["", "A_b.c-9", "a" * 63], ["_a", "a b", "é", "a/b", "a" * 64]),
        (is_label_key, ["App", "app.kubernetes.io/name"], ["", "/a", "a/", "a/b/c", "A.io/b"]),
    ],
)
def test_names_follow_the_rules_of_the_api(rule, good, bad):
    assert [name for name in good + bad if rule(name)] == good
