"""The second step: the rules turn what was heard into a Plan."""

import numpy as np

from mdt_a2g.chance import Chance
from mdt_a2g.direction import beats, nods, stances, tags
from mdt_a2g.direction.events import SpokenWord
from mdt_a2g.direction.plan import Plan
from mdt_a2g.direction.temper import Temper
from mdt_a2g.errors import notify
from mdt_a2g.hearing import Hearing
from mdt_a2g.options import Options
from mdt_a2g.runtime.manifest import Manifest
from mdt_a2g.speech.audio import frames_in


def plan_speaking(hearing: Hearing, options: Options, manifest: Manifest) -> Plan:
    script, clauses, frames = hearing.script, hearing.clauses, frames_in(hearing.seconds)
    if not clauses:
        notify("No speech was heard in the sound")
    tags.report_unknown(script, manifest)
    plan = Plan(
        seconds=hearing.seconds,
        options=options,
        gestures=tags.named_gestures(script, manifest, frames, options.trigger_words),
        emotions=list(tags.emotions(script, manifest, hearing.seconds)),
        words=[SpokenWord(round(w.start, 3), round(w.end, 3), w.text) for w in script.words],
    )
    temper = Temper.over(np.arange(frames + 1), options, plan.emotions, manifest)
    if manifest.has_cues:  # a network that hears the speech finds its own rhythm
        plan.gestures += beats.beats(clauses, script, temper)
        plan.phrases += beats.phrases(clauses, temper)
        plan.nods += nods.speaking_nods(clauses)
        plan.stances += stances.stances(clauses, frames, stances.TALKING, temper.chance)
    plan.gestures.sort(key=lambda gesture: gesture.time)
    return plan


def plan_listening(
    seconds: float, heard: Hearing | None, options: Options, manifest: Manifest
) -> Plan:
    plan, chance = Plan(seconds=seconds, options=options), Chance(options.seed)
    if manifest.has_cues:
        plan.nods += nods.listening_nods(heard.clauses if heard else [], chance)
        plan.stances += stances.stances([], frames_in(seconds), stances.QUIET, chance)
    return plan
