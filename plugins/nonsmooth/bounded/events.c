/* Changes of mode, and the events that they are. */
#include "workspace.h"

/* A pair's points are consecutive, and those that change together make one event. */
typedef struct {
  tb_subject subject;
  uint32_t kinds; /* a bit for each that it has had */
} noted;

static void note_once(tb_job *job, noted *last, uint32_t kind, const bound *b, double t) {
  if (last->subject.is_contact != b->subject.is_contact || last->subject.number != b->subject.number)
    *last = (noted){b->subject};
  if (!(last->kinds >> kind & 1)) workspace_of(job)->context.note(job, kind, b->subject, t);
  last->kinds |= 1U << kind;
}

void adopt_modes(tb_job *job, double t) {
  workspace *w = workspace_of(job);
  noted last = {0};
  EACH_BOUND (b) {
    const tb_mode *was = b->mode, *next = &b->next;
    b->due[NORMAL] = b->due[TANGENTIAL] = false;
    if (b->kind > RIGID || !(was->closed || next->closed)) continue;
    if (w->stepping && !was->closed && next->closed && b->normals && b->rate < 0)
      note_once(job, &last, TB_IMPACT, b, t);
    if (was->closed && !next->closed) note_once(job, &last, TB_RELEASE, b, t);
    if (was->closed && next->closed && b->tangents) {
      const bool reverses = was->sliding && tb_dot(tb_vec_of(was->direction), tb_vec_of(next->direction)) < 0;
      if (was->sliding && !next->sliding) note_once(job, &last, TB_STICK, b, t);
      if (next->sliding && (!was->sliding || reverses)) note_once(job, &last, TB_SLIP, b, t);
    }
    if (was->sliding != next->sliding) b->next.history = (tb_history){0};
    *b->mode = next->closed ? *next : (tb_mode){0};
    if (b->kind == FRICTION && !w->stepping)
      joint_of(w, b)->sliding_effort = next->sliding ? -b->friction * next->direction[0] : 0;
  }
  if (w->stepping) return;
  count_held(w);
  if (w->context.joints) w->context.joints->reload(job);
}

/* A time-stepping method leaves the clamping to the joints' solver. A motor that starts saturated has had no event. */
void switch_motor(tb_job *job, const bound *b, double t) {
  const workspace *w = workspace_of(job);
  const bool saturated = b->distance > 0, known = b->mode->level != 0;
  const uint32_t piece = !saturated ? TB_MOTOR_LINEAR : b->rate > 0 ? TB_MOTOR_AT_MAX : TB_MOTOR_AT_MIN;
  if (known && saturated != b->mode->closed)
    w->context.note(job, saturated ? TB_SATURATE : TB_UNSATURATE, b->subject, t);
  *b->mode = (tb_mode){.closed = saturated, .level = b->rate, .history = b->mode->history};
  joint_of(w, b)->motor_mode = w->stepping ? TB_MOTOR_CLAMPED : piece;
}

/* The pair's first point to overlap makes an impact, and its last to leave a release. */
void switch_compliant(tb_job *job, const bound *first, double t) {
  const workspace *w = workspace_of(job);
  bool was = false, is = false, approaching = false;
  for (const bound *b = first; b < first + contact_of(w, first)->pair->points; b++) {
    was |= b->mode->closed;
    b->mode->closed = b->distance < 0;
    is |= b->mode->closed;
    approaching |= b->mode->closed && b->rate < 0;
  }
  if (was != is && (was || approaching)) w->context.note(job, is ? TB_IMPACT : TB_RELEASE, first->subject, t);
}
