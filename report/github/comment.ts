import { fields, listOf, number, text, withDefault, type Viewed } from '../../core/json/view.ts';
import { InputError, type Problem } from '../../core/problems.ts';
import { describeAnswer, type Answer, type GitHubApi } from './api.ts';

export type Comment = {
  /** As in `owner/name`. */
  readonly repository: string;
  readonly pullRequest: number;
  readonly marker: string;
  readonly body: string;
};

const userView = fields({ login: text, type: text });
const commentView = fields({ id: number, user: userView, body: withDefault(text, '') });

type StoredComment = Viewed<typeof commentView>;

/** Edits our comment that starts with the marker, or adds it. Returns a warning if the token may not. */
export async function keepComment(api: GitHubApi, comment: Comment): Promise<Problem[]> {
  const { repository, pullRequest, marker, body } = comment;
  const comments = `/repos/${repository}/issues/${pullRequest}/comments`;
  // A job's or an app's token belongs to no user, and writes as a bot.
  const { login } = userView((await api.send('GET', '/user')).body);
  const isOurs = (one: StoredComment): boolean =>
    (login === undefined ? one.user.type === 'Bot' : one.user.login === login) && one.body.startsWith(marker);

  let existing: StoredComment | undefined;
  for (let page: string | undefined = `${comments}?per_page=100`; page && !existing;) {
    const answer: Answer = await api.send('GET', page);
    if (answer.status !== 200) return refusal(answer);
    existing = listOf(commentView)(answer.body).find(isOurs);
    page = answer.next;
  }
  if (existing) {
    if (existing.body.trim() === body.trim()) return [];
    const edited = await api.send('PATCH', `/repos/${repository}/issues/comments/${existing.id}`, { body });
    const wasDeletedMeanwhile = edited.status === 404;
    if (!wasDeletedMeanwhile) return edited.status === 200 ? [] : refusal(edited);
  }
  const added = await api.send('POST', comments, { body });
  return added.status === 201 ? [] : refusal(added);
}

/** A fork's token is read-only by design, so being refused must not fail the job. */
function refusal(answer: Answer): Problem[] {
  const message = `GitHub refused the comment (${describeAnswer(answer)}), so the report is only in the job summary`;
  if (answer.status === 401) throw new InputError({ message, remedy: 'Set GITHUB_TOKEN to a valid token.' });
  const remedy = 'That is expected for a fork. Otherwise, give the job "pull-requests: write".';
  return [answer.status === 403 || answer.status === 404 ? { message, remedy } : { message }];
}
