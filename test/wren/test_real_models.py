import numpy as np
from support.lite import Network
from support.onnx_folder import read_tensors


def test_published_models_and_cases_give_the_same_bits_from_a_wren_file(shared, tmp_path):
    paths = [*shared.glob("models/onnx/*/model.onnx"), *shared.glob("cases/*/model.onnx")]
    assert paths
    for path in sorted(paths):
        original = Network(path)
        original.call("dump_layout_transform_model", tmp_path / "model.wren")
        saved = Network(tmp_path / "model.wren")
        assert saved.input_names == original.input_names
        assert saved.output_names == original.output_names

        arrays = read_tensors(path.parent / "test_data_set_0", "input")
        inputs = dict(zip(original.input_names, arrays, strict=True))
        for got, expected in zip(saved.run(inputs), original.run(inputs), strict=True):
            np.testing.assert_array_equal(got, expected, err_msg=path.parent.name, strict=True)
