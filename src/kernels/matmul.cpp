#include "kernels/matmul.h"

#include <Eigen/Core>

namespace skerry::kernels {

using Matrix = Eigen::Matrix<float, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

static Eigen::Map<const Matrix> asMatrix(const Tensor &tensor) {
  return {tensor.values<float>().begin(), tensor.shape()[0], tensor.shape()[1]};
}

Tensor matmul(const Tensor &left, const Tensor &right) {
  int64_t rows = left.shape()[0], columns = right.shape()[1];
  return Tensor::create(DType::F32, {rows, columns}, [&](char *bytes) {
    Eigen::Map<Matrix> product(reinterpret_cast<float *>(bytes), rows, columns);
    product.noalias() = asMatrix(left) * asMatrix(right);
  });
}

} // namespace skerry::kernels
