#include "kernels/weight_rounding.h"

#include "kernels/gemm.h"
#include "kernels/parallel.h"
#include "kernels/weights.h"

#define EIGEN_NO_CPUID // the order of the sums must not depend on the machine's caches
#include <Eigen/Cholesky>

#include <numeric>

namespace skerry::kernels {

/// Turns the lower triangle of `matrix` into its Cholesky factor, a panel of columns at a time.
/// Nearly all the work is one product for each panel, for which Eigen would use no wide vectors.
static bool factorizeInPlace(Eigen::Map<Eigen::MatrixXf> matrix) {
  constexpr int64_t kPanelWidth = 48;
  int64_t size = matrix.rows();
  Eigen::MatrixXf left, product;
  for (int64_t first = 0; first < size; first += kPanelWidth) {
    int64_t width = std::min(kPanelWidth, size - first), height = size - first;
    auto panel = matrix.block(first, first, height, width);
    if (first > 0) {
      left = matrix.block(first, 0, width, first).transpose();
      product.resize(height, width);
      // Eigen stores columns, so this is the transposed product.
      multiply({left.data(), width, first, first}, {&matrix(first, 0), first, height, size},
               product.data());
      panel -= product;
    }
    Eigen::Ref<Eigen::MatrixXf> corner = panel.topRows(width);
    Eigen::LLT<Eigen::Ref<Eigen::MatrixXf>> factor(corner);
    if (factor.info() != Eigen::Success)
      return false;
    factor.matrixU().solveInPlace<Eigen::OnTheRight>(panel.bottomRows(height - width));
  }
  return true;
}

/// If `products` is L times its transpose, the squared error of an output is the sum over j of
/// (L[j][j] * e[j] + the sum over k > j of L[k][j] * e[k])^2, for errors e of its weights. So the
/// weight j best makes up for L[k][j] / L[j][j] of the error of each later one.
static ErrorFeedback::Block factorize(const InputMoments &inputs,
                                      const InputMoments::Block &block) {
  ErrorFeedback::Block feedback{std::vector<int64_t>(block.width)};
  std::vector<int64_t> &columns = feedback.columns;
  std::iota(columns.begin(), columns.end(), block.first);
  auto count = static_cast<double>(inputs.rowCount);
  double average = llvm::sum_of(ArrayRef(inputs.meanSquares).slice(block.first, block.width)) /
                   static_cast<double>(block.width);
  if (average == 0 || !std::isfinite(average))
    return feedback;
  // The columns that matter most are rounded first, while many are left to make up for them.
  llvm::sort(columns, [&](int64_t left, int64_t right) {
    return inputs.meanSquares[left] < inputs.meanSquares[right];
  });

  // Few rows show chance correlations, which a heavier diagonal keeps from being trusted.
  double distrust = std::clamp(0.25 * static_cast<double>(block.width) / count, 0.01, 4.0);
  std::vector<float> gains(block.products.size());
  Eigen::Map<Eigen::MatrixXf> matrix(gains.data(), block.width, block.width);
  for (int64_t j = 0; j < block.width; ++j) {
    for (int64_t k = j; k < block.width; ++k) {
      auto [low, high] = std::minmax(columns[j], columns[k]);
      matrix(k, j) = block.products[(high - block.first) * block.width + low - block.first];
    }
    double square = inputs.meanSquares[columns[j]], mean = inputs.means[columns[j]];
    matrix(j, j) += static_cast<float>(
        count * (distrust * (square - mean * mean) + 1e-3 * square + 1e-4 * average));
  }
  if (!factorizeInPlace(matrix))
    return feedback;
  for (int64_t j = 0; j < block.width; ++j)
    matrix.col(j) *= 1 / matrix(j, j);
  if (matrix.allFinite())
    feedback.gains = std::move(gains);
  return feedback;
}

ErrorFeedback ErrorFeedback::takeFrom(InputMoments &inputs) {
  ErrorFeedback feedback;
  for (InputMoments::Block &block : inputs.blocks) {
    feedback.blocks.push_back(factorize(inputs, block));
    block.products = std::vector<float>();
  }
  return feedback;
}

namespace {

/// Some rows of the weights, transposed so that the loops run over neighbouring outputs.
class Band {
public:
  Band(const Tensor &matrix, int64_t firstRow, int64_t height, const QuantParams &params,
       const LayerInputs &inputs, RoundingOptions options)
      : width(matrix.shape()[1]), height(height), params(params), inputs(inputs), options(options),
        weights(width * height), steps(width / stepLength() * height) {
    transposeWords(&matrix.values<float>()[firstRow * width], width, weights.data(), height, width,
                   height);
    int64_t perRow = width / stepLength();
    for (int64_t row = 0; row < height; ++row)
      for (int64_t index = 0; index < perRow; ++index)
        steps[index * height + row] = static_cast<float>(
            params.scales[params.scales.size() == 1 ? 0 : (firstRow + row) * perRow + index]);
  }

  /// Writes the rows' integers and their mean errors.
  void round(int8_t *integers, float *meanErrors) const {
    Rounding rounding = roundAll(/*usesFeedback=*/true);
    if (Rounding nearest = roundAll(/*usesFeedback=*/false); nearest.loss < rounding.loss)
      rounding = std::move(nearest);
    llvm::copy(rounding.meanErrors, meanErrors);
    for (int64_t row = 0; row < height; ++row)
      for (int64_t column = 0; column < width; ++column)
        integers[row * width + column] = rounding.integers[column * height + row];
  }

private:
  struct Rounding {
    std::vector<int8_t> integers;
    std::vector<float> meanErrors;
    double loss = 0; // the squared error of the outputs, on the held-out inputs
  };

  int64_t stepLength() const { return params.blockSize ? params.blockSize : width; }

  /// Rounds the weights of `column`, shifted by `feedback`. The feedback and the errors are those
  /// of weights that take the input as it is before its factors.
  void roundColumn(int64_t column, const float *__restrict feedback, int8_t *__restrict integers,
                   float *__restrict errors) const {
    constexpr float kNoFraction = 0x1.8p23F; // adding this rounds, in a form that vectorizes
    auto lowest = static_cast<float>(params.lowest), highest = static_cast<float>(params.highest);
    float end = lowest == -highest ? highest - 0.01F : INFINITY;
    float factor = options.inputFactors.empty() ? 1 : options.inputFactors[column];
    const float *own = &weights[column * height], *step = &steps[column / stepLength() * height];
    for (int64_t row = 0, count = height; row < count; ++row) {
      float perStep = 1 / step[row], exact = own[row] * perStep;
      float shift = feedback[row] / factor * perStep;
      float wanted = exact + (std::abs(exact) < end ? shift : 0);
      float integer = std::min(highest, std::max(lowest, wanted)) + kNoFraction - kNoFraction;
      integers[row] = static_cast<int8_t>(integer);
      errors[row] = (own[row] - integer * step[row]) * factor;
    }
  }

  /// `errors` gets a row for each of the block's columns, in their order.
  void roundBlock(const ErrorFeedback::Block &block, bool usesFeedback, Rounding &rounding,
                  float *errors) const {
    constexpr int64_t kBatch = 24; // columns, whose feedback from all later ones is one product
    int64_t count = std::ssize(block.columns);
    usesFeedback &= !block.gains.empty();
    std::vector<float> feedback(kBatch * height);
    for (int64_t last = count; last > 0; last -= kBatch) {
      int64_t first = std::max<int64_t>(last - kBatch, 0);
      if (usesFeedback && last < count)
        multiply({&block.gains[first * count + last], last - first, count - last, count},
                 {errors + last * height, count - last, height, height}, feedback.data());
      for (int64_t j = last - 1; j >= first; --j) {
        float *sums = &feedback[(j - first) * height];
        for (int64_t k = j + 1; k < last && usesFeedback; ++k)
          addScaled(block.gains[j * count + k], errors + k * height, sums);
        roundColumn(block.columns[j], sums, &rounding.integers[block.columns[j] * height],
                    errors + j * height);
      }
    }
  }

  Rounding roundAll(bool usesFeedback) const {
    Rounding rounding{std::vector<int8_t>(weights.size()), std::vector<float>(height)};
    std::vector<float> errors(weights.size());
    std::vector<int64_t> columns;
    for (const ErrorFeedback::Block &block : inputs.feedback.blocks) {
      roundBlock(block, usesFeedback, rounding, &errors[columns.size() * height]);
      llvm::append_range(columns, block.columns);
    }
    for (auto [index, column] : llvm::enumerate(columns))
      addScaled(static_cast<float>(-inputs.moments.means[column]), &errors[index * height],
                rounding.meanErrors.data());
    rounding.loss = testOnHeldOut(columns, errors);
    return rounding;
  }

  double testOnHeldOut(ArrayRef<int64_t> columns, ArrayRef<float> errors) const {
    Tensor heldOut = inputs.moments.heldOutRows();
    int64_t count = heldOut.shape()[0];
    std::vector<float> rows, changes(count * height);
    for (ArrayRef<float> rest = heldOut.values<float>(); !rest.empty();
         rest = rest.drop_front(width))
      for (int64_t column : columns)
        rows.push_back(rest[column] -
                       (options.hasBias ? static_cast<float>(inputs.moments.means[column]) : 0));
    multiply({rows.data(), count, width, width}, {errors.data(), width, height, height},
             changes.data());
    return std::inner_product(changes.begin(), changes.end(), changes.begin(), 0.0);
  }

  void addScaled(float factor, const float *__restrict terms, float *__restrict sums) const {
    for (int64_t row = 0, count = height; row < count; ++row)
      sums[row] += factor * terms[row];
  }

  int64_t width, height;
  const QuantParams &params;
  const LayerInputs &inputs;
  RoundingOptions options;
  std::vector<float> weights, steps;
};

} // namespace

RoundedWeights roundWeights(const Tensor &weights, const QuantParams &params,
                            ArrayRef<LayerInputs> groups, RoundingOptions options) {
  constexpr int64_t kBandHeight = 96;
  int64_t rows = weights.shape()[0], width = weights.shape()[1];
  int64_t groupRows = rows / std::ssize(groups);
  int64_t bandsInGroup = llvm::divideCeilSigned(groupRows, kBandHeight);
  Tensor matrix = materialize(weights);
  std::vector<float> meanErrors(rows);
  Tensor integers = Tensor::create(DType::I8, weights.shape(), [&](char *bytes) {
    auto roundBands = [&](int64_t first, int64_t last) {
      for (int64_t band = first; band < last; ++band) {
        int64_t group = band / bandsInGroup, offset = band % bandsInGroup * kBandHeight;
        int64_t row = group * groupRows + offset;
        Band(matrix, row, std::min(kBandHeight, groupRows - offset), params, groups[group], options)
            .round(reinterpret_cast<int8_t *>(bytes) + row * width, &meanErrors[row]);
      }
    };
    inParallel(std::ssize(groups) * bandsInGroup, 64 * kBandHeight * width, roundBands);
  });
  return {integers, std::move(meanErrors)};
}

} // namespace skerry::kernels
