"""Spoils a sound object, one field at a time."""

from hypothesis import strategies as st


def one_field_each(schema):
    """Values that each set one of the fields that a schema declares."""
    if "properties" in schema:
        return [{key: value} for key, child in schema["properties"].items() for value in one_field_each(child)]
    if schema.get("type") == "array":
        return [[value] for value in one_field_each(schema["items"])]
    return [{"object": {}, "string": "", "boolean": True}.get(schema.get("type"), 1)]


JUNK = st.recursive(
    st.none()
    | st.booleans()
    | st.integers(-2, 5)
    | st.sampled_from(
        [2**63, 1.5, "", "app", "50%", "1e999", "e30=", "9999-12-31T23:59:59-23:00", "0001-01-01T00:00:00Z"]
    )
    | st.text(max_size=3),
    lambda inner: (
        st.lists(inner, max_size=2)
        | st.dictionaries(st.sampled_from(["name", "app", "labels", "uid"]), inner, max_size=2)
    ),
    max_leaves=4,
)


def places(value, path=()):
    children = value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, list) else ()
    return [path] * bool(path) + [place for key, child in children for place in places(child, (*path, key))]


def spoilt(value, path, junk):
    if not path:
        return junk
    copy = value.copy()
    copy[path[0]] = spoilt(value[path[0]], path[1:], junk)
    return copy


def assert_answers(world):
    for _ in range(4):
        plan = world.plan()
        assert not (plan.invalid and plan.actions)
        world.apply(plan)
        world.react()
