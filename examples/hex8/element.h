/* The mathematics of one 8-node hexahedron, for the kernel and the host alike. */
#ifndef ELEMENT_H
#define ELEMENT_H

#include <gpushim/kernel.h>
#include <stdbool.h>

enum { CORNERS = 8 };

/* The reference cube: its bottom face anticlockwise, then its top. Corner c has the shape function
 * (1 + s[0] u)(1 + s[1] v)(1 + s[2] w) / 8, where s is cube[c]. */
GPUSHIM_TABLE(int, cube, [CORNERS][3]) = {{-1, -1, -1}, {1, -1, -1}, {1, 1, -1}, {-1, 1, -1},
                                          {-1, -1, 1},  {1, -1, 1},  {1, 1, 1},  {-1, 1, 1}};

struct element {
    double position[CORNERS][3];        /* given */
    double volume[CORNERS];             /* the integral of each shape function */
    double stiffness[CORNERS][CORNERS]; /* the integral of each pair's gradients' dot product */
};

GPUSHIM_FN double dot(const double a[3], const double b[3])
{
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
}

/* Returns the determinant. If that is 0, the inverse is not finite. */
GPUSHIM_FN double invert(double m[3][3], double inverse[3][3])
{
    for (int i = 0; i < 3; i++) {
        for (int j = 0; j < 3; j++) {
            int i1 = (i + 1) % 3, i2 = (i + 2) % 3, j1 = (j + 1) % 3, j2 = (j + 2) % 3;
            inverse[j][i] = m[i1][j1] * m[i2][j2] - m[i1][j2] * m[i2][j1];
        }
    }
    double determinant =
        m[0][0] * inverse[0][0] + m[0][1] * inverse[1][0] + m[0][2] * inverse[2][0];
    for (int i = 0; i < 3; i++)
        for (int j = 0; j < 3; j++)
            inverse[i][j] /= determinant;
    return determinant;
}

/* Adds the Gauss point nearest to corner `point`, whose weight is 1. Returns the determinant of the
 * Jacobian there. */
GPUSHIM_FN double add_gauss_point(struct element *element, int point)
{
    const double gauss = 0.57735026918962576; /* 1 / sqrt(3) */
    double shape[CORNERS], reference_gradient[CORNERS][3], jacobian[3][3] = {{0}};
    for (int c = 0; c < CORNERS; c++) {
        double factor[3];
        for (int i = 0; i < 3; i++)
            factor[i] = 1 + cube[c][i] * cube[point][i] * gauss;
        shape[c] = factor[0] * factor[1] * factor[2] / 8;
        for (int i = 0; i < 3; i++) {
            reference_gradient[c][i] = cube[c][i] * factor[(i + 1) % 3] * factor[(i + 2) % 3] / 8;
            for (int j = 0; j < 3; j++)
                jacobian[i][j] += reference_gradient[c][i] * element->position[c][j];
        }
    }

    double inverse[3][3], gradient[CORNERS][3];
    double determinant = invert(jacobian, inverse);
    for (int c = 0; c < CORNERS; c++)
        for (int i = 0; i < 3; i++)
            gradient[c][i] = dot(inverse[i], reference_gradient[c]);

    GPUSHIM_UNROLL(1) /* or the kernel gets large, and slow to compile */
    for (int a = 0; a < CORNERS; a++) {
        element->volume[a] += shape[a] * determinant;
        for (int b = 0; b < CORNERS; b++)
            element->stiffness[a][b] += dot(gradient[a], gradient[b]) * determinant;
    }
    return determinant;
}

/* Adds to the integrals, which start at 0. False if the element is inverted or flat. */
GPUSHIM_FN bool integrate(struct element *element)
{
    for (int point = 0; point < CORNERS; point++)
        if (!(add_gauss_point(element, point) > 0))
            return false;
    return true;
}

#endif
