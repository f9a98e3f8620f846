#include "picture.h"

#define STB_IMAGE_IMPLEMENTATION
#define STBI_ONLY_PNG
#include <stb_image.h>

using namespace wrenlite;

Tensor read_grey_picture(const char* path) {
  int width = 0;
  int height = 0;
  const std::unique_ptr<stbi_uc, void (*)(void*)> pixels(
      stbi_load(path, &width, &height, nullptr, 1), stbi_image_free);
  if (!pixels) fail("cannot read '{}': {}", path, stbi_failure_reason());
  Tensor picture({DType::f32, {1, 1, height, width}});
  for (size_t i = 0; float& shade : picture.elements<float>()) shade = pixels.get()[i++] / 255.F;
  return picture;
}
