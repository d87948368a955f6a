import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

from samesplit.baselines.compact import pack_table, unpack_table


@given(arrays(np.float32, array_shapes(min_dims=2, max_dims=2), elements=st.integers(-2, 2)))
def test_a_packed_table_comes_back_as_it_was(table):
    for layout in (table, table.T):
        packed = pack_table(layout)
        assert len(packed["values"]) == np.count_nonzero(table)
        np.testing.assert_array_equal(unpack_table(packed, np.float32, "table"), layout)


@pytest.mark.parametrize("shape", [[10**9, 10**9], [-2, -3], [0, 6]])
def test_a_shape_that_the_bits_do_not_bear_out_is_refused(shape):
    packed = pack_table(np.ones((2, 3), np.float32))
    with pytest.raises(ValueError, match="inconsistent table"):
        unpack_table({**packed, "shape": shape}, np.float32, "table")
