// Kernels and host code in one C++ file, written as a C++ project with strict warnings would.
#include <cstdio>
#include <memory>
#include <stdexcept>
#include <vector>

extern const int size, value; // as are parameters in the headers

#include <gpushim.h>
#include <gpushim/kernel.h>

namespace physics
{

template <class Number> struct span {
    Number *first;
    std::size_t length;
};

enum class sign : int { plus = 1, minus = -1 };

template <class Number> GPUSHIM_FN Number square(Number x)
{
    return x * x;
}

GPUSHIM_KERNEL(add_squares, (span<const int>, in), (sign, way), (int *, total))
{
    GPUSHIM_SHARED(int, squares, [64]);
    const auto i = gpushim_thread_idx().x;
    const auto at = [&](std::size_t index) { return index < in.length ? in.first[index] : 0; };
    squares[i] = square(at(i));
    gpushim_sync_threads();
    gpushim_atomic_add(total, static_cast<int>(way) * squares[63 - i]);
}

} // namespace physics

static void check(gpushim_status status)
{
    if (status != GPUSHIM_OK)
        throw std::runtime_error(gpushim_error_message());
}

int main()
try {
    const std::unique_ptr<gpushim_device, gpushim_status (*)(gpushim_device *)> device(
        gpushim_open(nullptr), gpushim_close);
    gpushim_stream *stream = gpushim_default_stream(device.get());
    auto *numbers = static_cast<int *>(gpushim_alloc_managed(device.get(), 4 * sizeof(int)));
    const std::vector<int> start{0, 1, 2, 3};
    check(gpushim_copy(stream, numbers, start.data(), start.size() * sizeof(int)));

    gpushim_config config{};
    config.grid[0] = 1;
    config.block[0] = 64;
    using namespace physics;
    check(gpushim_launch(add_squares, stream, &config, {numbers + 1, 3}, sign::minus, numbers));
    check(gpushim_sync(stream));
    std::puts(*numbers == -14 ? "ok" : "wrong");
} catch (const std::exception &error) {
    std::puts(error.what());
    return 1;
}
