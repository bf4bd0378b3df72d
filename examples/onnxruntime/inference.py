"""A convolution on the GPU. ONNX Runtime falls back to the CPU in silence, so that is made an error."""

import numpy as np
import onnxruntime
from onnx import TensorProto, helper, numpy_helper

generator = np.random.default_rng(0)
image = generator.standard_normal((1, 8, 32, 32), dtype=np.float32)
weights = generator.standard_normal((16, 8, 3, 3), dtype=np.float32)
graph = helper.make_graph(
    [helper.make_node("Conv", ["image", "weights"], ["features"]), helper.make_node("Softsign", ["features"], ["out"])],
    "check",
    [helper.make_tensor_value_info("image", TensorProto.FLOAT, image.shape)],
    [helper.make_tensor_value_info("out", TensorProto.FLOAT, None)],
    [numpy_helper.from_array(weights, "weights")],
)
model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8).SerializeToString()

options = onnxruntime.SessionOptions()
options.add_session_config_entry("session.disable_cpu_ep_fallback", "1")
on_gpu = onnxruntime.InferenceSession(model, options, providers=["CUDAExecutionProvider"], enable_fallback=0)
assert on_gpu.get_providers()[0] == "CUDAExecutionProvider", "ONNX Runtime fell back to the CPU"
on_cpu = onnxruntime.InferenceSession(model, providers=["CPUExecutionProvider"])

[found], [expected] = (session.run(None, {"image": image}) for session in (on_gpu, on_cpu))
np.testing.assert_allclose(found, expected, atol=2e-2)
print(f"{expected.size} values match the CPU's")
