"""A client of the megenginelite package. MegEngine dumps its model and says what it must give."""

import os
import tempfile
import threading
import unittest
from pathlib import Path

import megengine
import megengine.functional as F
import megengine.module as M
import megenginelite as lite
import numpy as np

FOLDER = tempfile.TemporaryDirectory()
MODEL = f"{FOLDER.name}/model.mge"

np.random.seed(0)
megengine.random.seed(0)
LAYERS = M.Sequential(M.Conv2d(3, 8, 3), M.ReLU(), M.MaxPool2d(2), M.Conv2d(8, 5, 1))
LAYERS.eval()


def classify(data):
    return F.softmax(LAYERS(data).mean(3).mean(2))


def pictures(count, side=16):
    return np.random.randn(count, 3, side, side).astype(np.float32)


def setUpModule():
    traced = megengine.jit.trace(classify, symbolic=True, capture_as_const=True)
    traced(megengine.tensor(pictures(2)))
    traced.dump(MODEL, arg_names=["data"], output_names=["scores"])


def loaded(*arguments):
    network = lite.LiteNetwork(*arguments)
    network.load(MODEL)
    return network


class Client(unittest.TestCase):
    def assert_scores(self, scores, data):
        np.testing.assert_allclose(scores, classify(megengine.tensor(data)).numpy(), rtol=1e-4)

    def run_and_check(self, network, data):
        network.forward()
        network.wait()
        self.assert_scores(network.get_io_tensor("scores").to_numpy(), data)

    def test_the_library_in_use_is_ours(self):
        mapped = Path("/proc/self/maps").read_text()
        self.assertIn(os.path.realpath(os.environ["LITE_LIB_PATH"]), mapped)
        self.assertNotIn("liblite_shared_whl", mapped)

    def test_names_and_layouts(self):
        network = loaded()
        self.assertEqual(network.get_all_input_name(), ["data"])
        self.assertEqual(network.get_output_name(0), "scores")
        self.assertEqual(list(network.get_io_tensor("scores").layout.shapes), [2, 5])
        [port] = lite.get_model_io_info(MODEL).inputs
        self.assertEqual((port.name, list(port.config_layout.shapes)), ("data", [2, 3, 16, 16]))
        with self.assertRaisesRegex(RuntimeError, "no input or output named 'date'"):
            network.get_io_tensor("date")

    def test_copied_and_shared_inputs_of_changing_shape(self):
        network = lite.LiteNetwork()
        network.threads_number = 2
        network.load(MODEL)
        tensor = network.get_io_tensor("data")
        for count, side in [(2, 16), (1, 9), (4, 20), (5, 24)]:
            data = pictures(count, side)
            (tensor.set_data_by_copy if count % 2 else tensor.set_data_by_share)(data)
            self.run_and_check(network, data)

    def test_shared_weights_and_an_output_in_the_callers_memory(self):
        network, data, scores = lite.LiteNetwork(), pictures(2), np.zeros((2, 5), np.float32)
        network.share_weights_with(loaded())
        network.get_io_tensor("data").set_data_by_share(data)
        network.get_io_tensor("scores").set_data_by_share(scores)
        self.run_and_check(network, data)
        self.assert_scores(scores, data)

    def test_a_discrete_input(self):
        config, data = lite.LiteConfig(), pictures(2)
        config.discrete_input_name = b"data"
        network = loaded(config)
        for index in range(2):
            network.get_discrete_tensor("data", index).set_data_by_copy(data[index : index + 1])
        self.run_and_check(network, data)

    def test_an_asynchronous_run(self):
        network, data, done = loaded(), pictures(2), threading.Event()
        network.async_with_callback(lambda: done.set() or 0)
        network.get_io_tensor("data").set_data_by_share(data)
        network.forward()
        self.assertTrue(done.wait(60))
        self.assert_scores(network.get_io_tensor("scores").to_numpy(), data)
        network.wait()

    def test_the_finish_callback(self):
        network, data, seen = loaded(), pictures(2), []
        network.set_finish_callback(
            lambda outputs: seen.extend(tensor.to_numpy() for tensor in outputs.values()) or 0
        )
        network.get_io_tensor("data").set_data_by_share(data)
        self.run_and_check(network, data)
        self.assert_scores(*seen, data)

    def test_slices_and_concatenation(self):
        data = pictures(4)
        whole = lite.LiteTensor(lite.LiteLayout(data.shape, "float32"))
        whole.set_data_by_copy(data)
        parts = [whole.slice([0, 1], [4, 3]), whole.slice([0, 0], [4, 1])]
        joined = lite.LiteTensorConcat(parts, 1)
        np.testing.assert_array_equal(joined.to_numpy(), data[:, [1, 2, 0]])


if __name__ == "__main__":
    unittest.main()
