"""What can be done to a study: pause, resume, close, add a batch, try, copy, export and delete."""

from django import forms
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect

from annotation.access import Role
from annotation.corpora import labels_from
from annotation.errors import ConflictError, NotFoundError, UserError
from annotation.events import require_running
from annotation.exports import answer_formats, export_answers
from annotation.kinds import protocol_of
from annotation.lifecycle import corpus_labels, deleting, studies
from annotation.lifecycle.arguments import NewBatch
from annotation.lifecycle.study_files import dump_study_file
from annotation.models import Study
from annotation.protocol.reading.summary import counted
from annotation.quality.judging import settle
from annotation.simulation import Simulation, queue_simulation
from annotation.storage.names import free_name
from annotation.web.downloads import download
from crowdlens.admin.argument_forms import ArgumentsForm, field_for
from crowdlens.admin.jobs import follow, submit
from crowdlens.admin.pages import ACT, FORM, Request, render_study, show_error, study_page


class BatchForm(ArgumentsForm):
    takes = NewBatch

    size = field_for(
        NewBatch,
        "size",
        label="Documents",
        help_text="Empty adds the rest of the sample or, once that is used up, the rest of the corpus.",
    )
    ids = field_for(NewBatch, "ids", label="Or these documents", help_text="Their IDs, one to a line.")
    name = field_for(NewBatch, "name", label="Name of the batch")


@study_page("pause/", "study_pause", Role.OWNER, ACT)
def pause(request: Request, study: Study) -> HttpResponse:
    studies.pause(study, request.user)
    return _done(request, study, "Paused. Items that are out can still be answered; no more are given out.")


@study_page("resume/", "study_resume", Role.OWNER, ACT)
def resume(request: Request, study: Study) -> HttpResponse:
    if study.state == Study.State.DRAFT:
        raise ConflictError(f"{study} is a draft. Launch it from its overview.")
    studies.launch(study, request.user)
    return _done(request, study, "The study is open again.")


@study_page("close/", "study_close", Role.OWNER, ACT)
def close(request: Request, study: Study) -> HttpResponse:
    studies.close(study, request.user)
    return _done(request, study, "The study is closed.")


@study_page("add-batch/", "study_batch_add", Role.OWNER, FORM)
def add_batch(request: Request, study: Study) -> HttpResponse:
    require_running(study)
    form = BatchForm(request.POST if request.method == "POST" else None)
    return submit(request, form, study) or _form(
        request, study, form, "Add a batch", button="Publish the batch"
    )


@study_page("try/", "study_try", Role.OWNER, ACT)
def try_out(request: Request, study: Study) -> HttpResponse:
    return follow(queue_simulation(study, Simulation(trial=True), request.user))


@study_page("copy/", "study_copy", Role.OWNER, FORM)
def copy(request: Request, study: Study) -> HttpResponse:
    suggestion = free_name(f"{study.slug[:80]}-copy", Study.objects.all(), "slug")
    form = forms.Form(request.POST or None, initial={"slug": suggestion})
    form.fields["slug"] = forms.SlugField(label="Name of the copy", max_length=100)
    if form.is_valid():
        try:
            made = studies.copy_study(study, form.cleaned_data["slug"], request.user)
            return _done(request, made, f"This is a new draft with the settings of {study}.")
        except UserError as error:
            show_error(form, error, "slug")
    lead = "The copy is a draft with the same settings, corpus and labellers, and no answers."
    return _form(request, study, form, "Copy this study", lead=lead, button="Make the copy")


@study_page("apply-labels/", "study_apply_labels", Role.OWNER, FORM)
def apply_labels(request: Request, study: Study) -> HttpResponse:
    settle(study)
    if request.method == "POST":
        changed = corpus_labels.apply_labels(study, request.user)
        return _done(request, study, f"Changed {counted(changed, 'label')} in {study.corpus}.")
    context = {"title": "Apply its labels to the corpus", "changes": corpus_labels.changes_in_brief(study)}
    return render_study(request, study, "admin/study/apply_labels.html", context)


@study_page("delete/", "study_delete", Role.OWNER, FORM)
def delete(request: Request, study: Study) -> HttpResponse:
    form, answers = forms.Form(request.POST if request.method == "POST" else None), study.answers.count()
    if answers:
        form.fields["confirmation"] = forms.CharField(label=f"Type {study.slug} to confirm")
    if answers and (given := labels_from(study).count()):
        form.fields["drop_labels"] = forms.BooleanField(
            label=f"Also remove the {counted(given, 'label')} that it gave to {study.corpus}",
            help_text="Otherwise they stay, marked as coming from a deleted study.",
            required=False,
        )
    if form.is_valid():
        try:
            deleting.delete_study(study, actor=request.user, **form.cleaned_data)
            messages.success(request, f"{study.slug} is deleted.")
            return redirect("admin:index")
        except UserError as error:
            show_error(form, error)
    lead = f"Its answers ({answers:,}) go with it, for good." if answers else "It has no answers."
    return _form(
        request,
        study,
        form,
        "Delete this study",
        lead=f"{lead} The corpus stays.",
        button="Delete the study",
        style="danger",
    )


@study_page("file/", "study_file")
def study_file(request: Request, study: Study) -> HttpResponse:
    return download(f"{study.slug}.yaml", dump_study_file(protocol_of(study)).encode(), "application/yaml")


@study_page("export/<slug:form>/", "study_export")
def export(request: Request, study: Study, form: str) -> HttpResponse:
    if form not in answer_formats(study.kind):
        raise NotFoundError
    extension, content_type = answer_formats(study.kind)[form]
    return download(f"{study.slug}-answers.{extension}", export_answers(study, form), content_type)


def _done(request: Request, study: Study, message: str) -> HttpResponse:
    messages.success(request, message)
    return redirect("admin:study", study.slug)


def _form(request: Request, study: Study, form: forms.Form, title: str, **words: str) -> HttpResponse:
    return render_study(request, study, "admin/study/form.html", {"title": title, "form": form, **words})
