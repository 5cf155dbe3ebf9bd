"""One odd change to a file's contents."""

from hypothesis import strategies as st

odd_values = st.sampled_from([-1, 0, 1, 7, 2**31, 2**70, 0.5, 1e308, "", "x", True, [], [0], {}])


def mutate(data, content):
    holder = content
    while True:
        key = data.draw(
            st.sampled_from(list(holder) if isinstance(holder, dict) else range(len(holder)))
        )
        if not (holder[key] and isinstance(holder[key], dict | list)) or not data.draw(
            st.integers(0, 5)
        ):
            break
        holder = holder[key]
    if data.draw(st.integers(0, 3)):
        holder[key] = data.draw(odd_values)
    else:
        del holder[key]
    return content
