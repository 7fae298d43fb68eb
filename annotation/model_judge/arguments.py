"""What a caller says about a model judge, and whether it can run."""

from django.contrib.auth.models import User
from pydantic import ConfigDict, Field

from annotation import access
from annotation.background.jobs import JobArguments
from annotation.errors import ConflictError, UserError
from annotation.kinds import protocol_of
from annotation.model_judge.prompts import Prompt, Prompts
from annotation.model_judge.servers import Server, server_named
from annotation.models import JudgeRun, Study
from annotation.wording import either, option


class Judging(JobArguments):
    kind = "model-judge"
    example = {"model": "llama3.2", "limit": 20}
    model_config = ConfigDict(str_strip_whitespace=True)

    model: str = Field(
        min_length=1, max_length=200, pattern=r"^[^\p{C}]+$", description="As the server calls it."
    )
    server: str | None = Field(
        default=None,
        max_length=200,
        description="One that the administrator has named, if there are several.",
    )
    name: str | None = Field(
        default=None,
        min_length=1,
        max_length=200,
        pattern=r"^[^\p{C}]+$",
        description="Its name in reports, by default the model's. Other settings need another name.",
    )
    limit: int | None = Field(default=None, ge=1, le=10**9, description="Only this many items, as a trial.")
    condition: str | None = Field(
        default=None, max_length=100, description="Whose screens it gets. By default, the first condition's."
    )
    instructions: str | None = Field(
        default=None, max_length=100_000, description="In place of the study's instructions."
    )
    temperature: float = Field(default=0, ge=0, le=2, description="It is left out if the server refuses it.")
    no_temperature: bool = Field(default=False, description="Leave the temperature to the server.")
    seed: int = Field(default=1, ge=0, lt=2**31, description="For the model's sampling.")
    max_tokens: int = Field(
        default=1000, ge=1, le=1_000_000, description="The most tokens in a reply, with any reasoning."
    )
    token_cap: int = Field(
        default=1_000_000,
        ge=1,
        le=10**12,
        description="The most tokens that this judge may use on the study, over all its runs.",
    )
    parallel: int = Field(default=4, ge=1, le=32, description="Requests at a time.")
    ask_again: bool = Field(
        default=False, description="Also ask where a reply was refused, cut or invalid before."
    )
    send_texts: bool = Field(default=False, description="Agree that the texts leave this machine.")

    @property
    def known_as(self) -> str:
        return self.name or self.model

    @property
    def sent_temperature(self) -> float | None:
        return None if self.no_temperature else self.temperature

    def title(self, subject: Study) -> str:
        return f"Ask {self.known_as} the items of {subject}"

    def check(self, subject: Study, actor: User | None) -> None:
        access.require(actor, subject, access.Role.OWNER, "run a model judge")
        server, prompts = server_named(self.server), self.prompts(subject)
        self.earlier_run(subject, server, prompts)
        if server.sends_away(self.model) and not self.send_texts:
            how = either(command="add --send-texts", python="add send_texts=True", form="tick the box")
            raise UserError(f"{server.notice(self.model)} To agree, {how}.", option="send_texts")

    def prompts(self, study: Study) -> Prompts:
        return prompts_for(study, self.condition, self.instructions)

    def earlier_run(self, study: Study, server: Server, prompts: Prompts) -> JudgeRun | None:
        """The one to go on with. Answers from different settings never share a name."""
        prompt, rename = first_prompt(prompts), f"Choose another with {option('name')}."
        namesakes = study.participations.filter(worker__pseudonym=self.known_as)
        if namesakes.filter(judge_run=None).exists():
            raise ConflictError(f"{study} has a model or a worker called {self.known_as}. {rename}", "name")
        run = JudgeRun.objects.filter(participation__in=namesakes).select_related("participation").first()
        if run is None or not run.participation.assignments.exists():
            return run
        same = {
            f"the model {run.model}": run.model == self.model,
            f"the server {run.server}": run.server == server.name,
            f"the condition “{run.participation.condition}”": run.participation.condition
            == prompts.condition,
            "another temperature": run.temperature == self.sent_temperature,
            f"the seed {run.seed}": run.seed == self.seed,
            "other instructions or questions": run.prompt == prompt.system,
        }
        if differing := [setting for setting, holds in same.items() if not holds]:
            raise ConflictError(
                f"The name {self.known_as} stands for answers that were given with {differing[0]}. {rename}",
                "name",
            )
        return run


def prompts_for(study: Study, condition: str | None = None, instructions: str | None = None) -> Prompts:
    if study.state == Study.State.DRAFT:
        raise ConflictError(f"{study} is a draft, so it has no items yet. Launch it first.")
    names = protocol_of(study).condition_names
    if condition and condition not in names:
        known = f"It has: {', '.join(names)}." if names[0] else "It has none."
        raise UserError(f"{study} has no condition “{condition}”. {known}", option="condition")
    return Prompts(study, condition or names[0], instructions)


def first_prompt(prompts: Prompts) -> Prompt:
    if prompt := next(prompts.each(), None):
        return prompt
    if prompts.without_text:
        raise ConflictError(
            f"The answers of {prompts.study} were imported without their texts. A model needs those."
        )
    raise ConflictError(f"{prompts.study} has no items that a model could answer.")
