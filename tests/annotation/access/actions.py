"""Every action on a study, with a request that would succeed for someone who may make it."""

import hashlib
import json
from collections.abc import Callable
from types import SimpleNamespace
from typing import NamedTuple

from django.contrib.auth.models import User
from django.core import signing

from annotation import accounts, corpora, privacy
from annotation.background import jobs
from annotation.lifecycle import deleting, late_systems, publishing, studies
from annotation.lifecycle.arguments import LateSystem
from annotation.models import Job
from annotation.pay import payout_files, payouts, wages
from annotation.quality import decisions, resolving
from annotation.quality.judging import settle
from annotation.work import joining
from tests.crowdlens.admin.review.helpers import ANSWERS, Staff, url
from tests.crowdlens.admin.studio import Page
from tests.support.studies import add_outputs, joined, make_corpus, make_study

WHY = {"reason": "Why"}


class Action(NamedTuple):
    least: str  # reviewer, co-owner, owner (of the corpus too) or administrator
    function: Callable  # takes the actor
    api: tuple  # method, route and body
    admin: list  # the address and form of each way in


def filled_in(user, address, **changes):
    """An address, and its form as this user's browser would send it."""
    return address, Page(None, Staff(user).client.get(address)).fields | changes


def make_scene(owner):
    settings = {"quality": "none", "pay": {"reward_cents": 10}, "sample": 4, "answers_per_item": 1}
    study = make_study("label", owner=owner, **settings)
    draft, paused = make_study("label", owner=owner, launch=False), make_study("label", owner=owner)
    studies.pause(paused)
    ada = joined(study, "ada")
    ada.answer()
    payout = payout_files.export(study).payout
    ada.answer(), ada.answer()
    settle(study)
    study.answers.update(seconds=600)  # a wage that needs topping up
    answer = study.answers.latest("pk")
    for action in ("keep", "pay"):
        decisions.decide(study, study.answers.filter(pk=answer.pk), action, owner)
    visit, item = study.participations.get(), answer.assignment.item
    decisions.rule_on_worker(visit, "cleared")
    unanswered = study.items.filter(assignments=None, purpose="work").first()
    parked = paused.items.filter(purpose="work").first()
    decisions.park(parked)
    guest, member = (User.objects.create_user(name, is_staff=True) for name in ("guest", "member"))
    accounts.set_role(study, member, "reviewer")
    failed = Job.objects.create(kind="add-batch", title="Add", study=study, owner=owner, state="failed")
    unused = make_corpus(2, "unused", owner=owner)
    rated = make_study("rate", documents=1, owner=owner, corpus="outputs")
    add_outputs(rated.corpus, "late")
    return SimpleNamespace(**locals())


def actions_in(scene):
    return _decisions(scene) | _life(scene) | _money_and_people(scene)


def _decisions(scene):
    study, answer, visit, found = scene.study, scene.answer, scene.visit, {}
    at, chosen = f"studies/{study}/", study.answers.filter(pk=answer.pk)

    def forms(action):
        form = {"action": action, **WHY}
        return [
            (url("answer_decide", study, answer.pk), form),
            (url("flagged", study), form | {"answer": answer.pk}),
            (ANSWERS, form | {"index": 0, "_selected_action": answer.pk, "newest": answer.pk}),
        ]

    for action in ("keep", "exclude", "pay", "refuse-pay"):
        found[action] = Action(
            "co-owner" if "pay" in action else "reviewer",
            lambda actor, action=action: decisions.decide(study, chosen, action, actor, "Why"),
            ("POST", at + "answers/decide/", {"answers": [answer.pk], "action": action, **WHY}),
            forms(action),
        )
    found["exclude"].admin.append((url("worker_answers", study, visit.pk), {"action": "exclude", **WHY}))
    for action, about in [("undo", "data"), ("undo-pay", "pay")]:
        found[action] = Action(
            "co-owner" if about == "pay" else "reviewer",
            lambda actor, about=about: decisions.undo(study, chosen, actor, pay=about == "pay"),
            ("POST", at + "answers/undo/", {"answers": [answer.pk], "about": about}),
            forms(action),
        )
    for route, ruling in [("block", "blocked"), ("clear", "cleared"), ("undo", "")]:
        found[f"{route} worker"] = Action(
            "reviewer",
            lambda actor, ruling=ruling: decisions.rule_on_worker(visit, ruling, actor),
            ("POST", f"{at}workers/{visit.pk}/{route}/", WHY),
            [(url("worker_rule", study, visit.pk), {"ruling": ruling, **WHY})],
        )
    for route, button, item, function, label in [
        ("park", "park", scene.unanswered, decisions.park, {}),
        ("reopen", "reopen", scene.parked, decisions.reopen, {}),
        ("correct-label", "correct", scene.item, decisions.correct_label, {"label": "pos"}),
        ("decide-label", "resolve", scene.item, resolving.decide_label, {"label": "pos"}),
    ]:
        found[route] = Action(
            "reviewer",
            lambda actor, act=function, item=item, label=label: act(item, actor=actor, **label),
            ("POST", f"studies/{item.study}/items/{item.pk}/{route}/", label),
            [(url("item_decide", item.study, item.pk), {"action": button, **label, **WHY})],
        )
    for kind, route, page in [("review", "review/", "run_rules"), ("export-bundle", "bundle/", "bundle")]:
        found[kind] = Action(
            "reviewer",
            lambda actor, kind=kind: jobs.start(kind, kind, {}, actor, study),
            ("POST", at + route, {}),
            [(url(page, study), {"texts": "on"})],
        )
    return found


def _life(scene):
    study, draft, paused, unused = scene.study, scene.draft, scene.paused, scene.unused
    at, change = f"studies/{study}/", {"title": "Another"}
    salt = hashlib.sha256(json.dumps(study.protocol, sort_keys=True).encode()).hexdigest()
    new_file = {"slug": draft.slug, "template": "label", "corpus": "reviews", **change}
    return {
        "change a draft": Action(
            "co-owner",
            lambda actor: studies.update_draft(draft, new_file, actor),
            ("PUT", f"studies/{draft}/", new_file),
            [filled_in(scene.owner, url("settings", draft), step="save", **change)],
        ),
        "launch": Action(
            "co-owner",
            lambda actor: studies.launch(draft, actor),
            ("POST", f"studies/{draft}/launch/", {}),
            [(url("launch", draft), {"all": "on"})],
        ),
        "resume": Action(
            "co-owner",
            lambda actor: studies.launch(paused, actor),
            ("POST", f"studies/{paused}/launch/", {}),
            [(url("resume", paused), {})],
        ),
        "pause": Action(
            "co-owner",
            lambda actor: studies.pause(study, actor),
            ("POST", at + "pause/", {}),
            [(url("pause", study), {})],
        ),
        "close": Action(
            "co-owner",
            lambda actor: studies.close(study, actor),
            ("POST", at + "close/", {}),
            [(url("close", study), {})],
        ),
        "amend": Action(
            "co-owner",
            lambda actor: studies.amend(study, change, actor),
            ("POST", at + "amend/", {"changes": change}),
            [(url("amend", study), {"settings": signing.dumps(change, salt=salt), **WHY})],
        ),
        "add a batch": Action(
            "co-owner",
            lambda actor: publishing.add_batch(study, 1, actor=actor),
            ("POST", at + "batches/", {"size": 1}),
            [(url("batch_add", study), {"size": 1})],
        ),
        "add a system": Action(
            "co-owner",
            lambda actor: late_systems.add_system(scene.rated, LateSystem(source="late"), actor),
            ("POST", f"studies/{scene.rated}/systems/", {"source": "late"}),
            [(url("system_add", scene.rated), {"source": "late", "seen": "3 0 late", **WHY})],
        ),
        "run a job again": Action(
            "co-owner",
            lambda actor: jobs.run_again(scene.failed, actor),
            ("POST", f"jobs/{scene.failed.pk}/run-again/", {}),
            [(f"/admin/jobs/{scene.failed.pk}/again/", {})],
        ),
        "simulate": Action(
            "co-owner",
            lambda actor: jobs.start("simulate", "Simulate", {}, actor, draft),
            ("POST", f"studies/{draft}/simulate/", {}),
            [(url("try", draft), {})],
        ),
        "copy": Action(
            "co-owner",
            lambda actor: studies.copy_study(study, "twin", actor),
            ("POST", at + "copy/", {"slug": "twin"}),
            [(url("copy", study), {"slug": "twin"})],
        ),
        "delete": Action(
            "co-owner",
            lambda actor: deleting.delete_study(type(draft).objects.get(slug=draft.slug), actor=actor),
            ("DELETE", f"studies/{draft}/", {}),
            [(url("delete", draft), {})],
        ),
        "delete a corpus": Action(
            "owner",
            lambda actor: corpora.delete_corpus(type(unused).objects.get(name="unused"), "unused", actor),
            ("DELETE", "corpora/unused/?confirmation=unused", {}),
            [("/admin/corpora/unused/delete/", {"confirmation": "unused"})],
        ),
    }


def _money_and_people(scene):
    study, visit, payout = scene.study, scene.visit, scene.payout
    at, erasure = f"studies/{study}/", {"confirmation": visit.worker.pseudonym, **WHY}
    return {
        "adjust": Action(
            "co-owner",
            lambda actor: payouts.adjust(visit, 5, "Why", actor),
            ("POST", at + "ledger/", {"worker": visit.pk, "amount_cents": 5, **WHY}),
            [(url("adjust", study), {"worker": "ada", "amount": "0.05", **WHY})],
        ),
        "top up": Action(
            "co-owner",
            lambda actor: wages.top_up(study, actor),
            ("POST", at + "ledger/top-up/", {}),
            [(url("top_up", study), {})],
        ),
        "pay out": Action(
            "co-owner",
            lambda actor: payout_files.export(study, "csv", actor),
            ("POST", at + "payouts/", {}),
            [(url("pay_export", study), {"format": "csv"})],
        ),
        "cancel a payout": Action(
            "co-owner",
            lambda actor: payout_files.cancel(payout, actor, "Why"),
            ("POST", f"{at}payouts/{payout.pk}/cancel/", WHY),
            [(url("payout_cancel", study, payout.pk), WHY)],
        ),
        "add a member": Action(
            "co-owner",
            lambda actor: accounts.set_role(study, scene.guest, "owner", actor),
            ("PUT", at + "members/guest/", {"role": "owner"}),
            [(url("people", study), {"who": "guest", "role": "owner", "add": "on"})],
        ),
        "remove a member": Action(
            "co-owner",
            lambda actor: accounts.set_role(study, scene.member, "", actor),
            ("DELETE", at + "members/member/", {}),
            [(url("member_remove", study, study.memberships.get(user=scene.member).pk), {})],
        ),
        "invite": Action(
            "co-owner",
            lambda actor: accounts.invite(study=study, role="owner", actor=actor),
            ("POST", "invitations/", {"study": study.slug, "role": "owner"}),
            [(url("people", study), {"who": "Someone", "role": "owner"})],
        ),
        "invite an administrator": Action(
            "administrator",
            lambda actor: accounts.invite("administrator", actor=actor),
            ("POST", "invitations/", {"account": "administrator"}),
            [("/admin/users/invite/", {"account": "administrator", "note": "Someone", "days": 1})],
        ),
        "admit a model": Action(
            "co-owner",
            lambda actor: joining.join_as_model(study, "judge", actor),
            ("POST", at + "models/", {"name": "judge"}),
            [],
        ),
        "erase": Action(
            "co-owner",
            lambda actor: privacy.erase_participation(study.participations.earliest("pk"), actor),
            ("POST", f"{at}workers/{visit.pk}/erase/", erasure),
            [(url("worker_erase", study, visit.pk), erasure)],
        ),
        "erase everywhere": Action(
            "administrator",
            lambda actor: privacy.erase_worker(study.participations.earliest("pk").worker, actor),
            ("POST", f"{at}workers/{visit.pk}/erase/", erasure | {"everywhere": True}),
            [(url("worker_erase", study, visit.pk), erasure | {"scope": "everywhere"})],
        ),
    }
