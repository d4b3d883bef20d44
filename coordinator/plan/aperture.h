/* The window of the model that each shot steps: all of it, or model.aperture around its points. */
#ifndef ISOFD_COORDINATOR_PLAN_APERTURE_H
#define ISOFD_COORDINATOR_PLAN_APERTURE_H

#include "coordinator/plan/slices.h"
#include "coordinator/survey/shot_list.h"
#include "coordinator/survey/survey.h"

enum { STREAMER_ENDS = 4 };

typedef struct {
    Grid grid;
    Domain whole;
    double distance_m;  /* 0 for no aperture */
    Box receiver_nodes; /* holds the fixed receivers */
    /* The moving receivers that lie furthest out, on both sides along x and then y, in shot 1. */
    int64_t streamer_ends[STREAMER_ENDS];

    /* Over the chosen shots. */
    Domain largest;  /* on each axis as long as the longest window */
    int64_t *widths; /* each length along x that occurs, ascending */
    int64_t width_count;
    int64_t narrowest_y; /* the least length along y */
} Aperture;

MUST_CHECK Status aperture_create(const Grid *grid, const Domain *whole, double distance_m,
                                  const Survey *survey, const ShotList *chosen, Aperture *aperture,
                                  Error *error);
void aperture_destroy(Aperture *aperture);

/* The domain that shot `id` steps. */
Domain aperture_window(const Aperture *aperture, const Survey *survey, int64_t id);

/* Where the streamer's ends lie in shot `id`. Returns how many: 0 with no streamer. */
int aperture_place_streamer_ends(const Aperture *aperture, const Survey *survey, int64_t id,
                                 Receiver ends[STREAMER_ENDS]);

/* Warns of the receivers and slices that the chosen shots will miss. */
void aperture_advise(const Aperture *aperture, const Survey *survey, const ShotList *chosen,
                     const Slices *slices);

#endif
