import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { parseYaml } from '../../core/yaml/yaml.ts';
import { markerOf } from '../../report/formats/markdown.ts';
import { run, scratch, writeFiles } from '../support/cli.ts';
import { crd, text, yaml } from '../support/report.ts';
import { ROOT } from '../support/shared.ts';
import { BOT, PERSON, startGitHub } from './github-server.ts';
import { commit, git, repository } from './repository.ts';

const action: any = parseYaml(readFileSync(join(ROOT, 'action.yml'), 'utf8'), 'action.yml')[0].value;
const MARKER = markerOf({ path: 'my crds' });
const widget = (fields) => ({ 'my crds/widget.yaml': yaml(crd(fields)) });

/** As actions/checkout leaves it: only the merge commit, on a target that has moved on since the event. */
function pullRequest(fields) {
  const origin = repository({
    ...widget({ size: text() }),
    'my crds/gadget.yaml': yaml(crd({ a: text() }, 'gadgets')),
  });
  const base = git(origin, 'rev-parse', 'HEAD');
  git(origin, 'branch', 'change');
  commit(origin, { 'my crds/gadget.yaml': yaml(crd({}, 'gadgets')) });
  git(origin, 'switch', 'change');
  const head = commit(origin, widget(fields));
  git(origin, 'switch', '--create', 'merge', 'main');
  git(origin, 'merge', 'change');
  const cwd = scratch();
  git(cwd, 'clone', '--depth=1', `file://${origin}`, '.');
  return { cwd, event: { pull_request: { number: 7, base: { sha: base }, head: { sha: head } } } };
}
const harmless = () => pullRequest({ size: text(), colour: text() });

/** Runs the steps of action.yml as a runner does. */
async function runAction({ cwd, event }, github, given = {}) {
  const inputs = { path: 'my crds', token: 'job', ...given };
  const expand = (value) =>
    value
      .replace(/\$\{\{ inputs\.([\w-]+) }}/, (_all, name) => inputs[name] ?? '')
      .replace('${{ github.action_path }}', ROOT);
  const temp = scratch({ event: JSON.stringify(event), summary: '', output: '' });
  const runner = {
    GITHUB_ACTION_PATH: ROOT,
    GITHUB_API_URL: github.url,
    GITHUB_REPOSITORY: 'acme/platform',
    GITHUB_EVENT_PATH: join(temp, 'event'),
    GITHUB_STEP_SUMMARY: join(temp, 'summary'),
    GITHUB_OUTPUT: join(temp, 'output'),
    no_proxy: '*',
    npm_config_no_proxy: '*',
  };
  let result;
  for (const step of action.runs.steps) {
    const env = Object.fromEntries(Object.entries(step.env ?? {}).map(([name, value]) => [name, expand(value)]));
    const options = { cwd: expand(step['working-directory'] ?? cwd), env: { ...runner, ...env } };
    result = await run('bash', ['--noprofile', '--norc', '-eo', 'pipefail', '-c', step.run], options);
    if (result.code !== 0) break;
  }
  const read = (file) => readFileSync(join(temp, file), 'utf8');
  return { ...result, summary: read('summary'), output: read('output') };
}

test('keeps one comment up to date as a pull request changes', async () => {
  const [github, change] = [await startGitHub(), pullRequest({})];
  const failed = await runAction(change, github);
  expect(failed).toMatchObject({ code: 1, stderr: '', output: 'verdict=fail\n' });
  expect(failed.summary).toContain('1 schema change can lose stored data: removal of `spec.size`');
  expect(github.comments).toEqual([{ id: 1, user: BOT, body: failed.summary }]);

  writeFiles(change.cwd, widget({ size: text() }));
  const passed = await runAction(change, github);
  expect(passed).toMatchObject({ code: 0, output: 'verdict=pass\n' });
  expect(github.comments).toEqual([{ id: 1, user: BOT, body: passed.summary }]);

  await runAction(change, github);
  expect(github.requests.filter((route) => !route.startsWith('GET'))).toEqual([
    'POST /issues/7/comments',
    'PATCH /issues/comments/1',
  ]);
});

test.each([
  ['job', BOT, PERSON],
  ['personal', PERSON, BOT],
])("a %s token finds its comment on the third page, and leaves others' alone", async (token, self, other) => {
  const others = [
    { user: other, body: `${MARKER}\nA pasted copy` },
    { user: self, body: `${markerOf({ path: 'elsewhere' })}\nAnother report` },
    ...Array.from({ length: 230 }, () => ({ user: self, body: `> ${MARKER}\nA quotation` })),
  ];
  const github = await startGitHub([...others, { user: self, body: `${MARKER}\nStale` }]);
  const { summary } = await runAction(harmless(), github, { token });
  expect(github.comments).toMatchObject([...others, { body: summary }]);
});

test("a fork's read-only token leaves the summary, and only the verdict fails the job", async () => {
  const github = await startGitHub();
  expect(await runAction(harmless(), github, { token: 'fork' })).toMatchObject({
    code: 0,
    summary: expect.stringContaining('Nothing stands against merging'),
    stderr: expect.stringMatching(/^warning: GitHub refused the comment \(403 Resource not accessible/),
  });
  expect((await runAction(pullRequest({}), github, { token: 'fork' })).code).toBe(1);
  expect(github.comments).toEqual([]);
});

test('a passing outage is retried, and a lasting one or a bad token fails after the summary is written', async () => {
  const [github, change] = [await startGitHub(), harmless()];
  const summary = expect.stringContaining(MARKER);
  expect(await runAction(change, github, { token: 'expired' })).toMatchObject({ code: 2, summary });
  github.failures.push(502, 503, 500, 502);
  expect(await runAction(change, github)).toMatchObject({
    code: 3,
    summary,
    stderr: expect.stringContaining('500 Server Error'),
  });
  expect((await runAction(change, github)).code).toBe(0);
  expect(github.comments).toHaveLength(1);
});

test('a report that cannot be made replaces the earlier verdict, and keeps its own exit code', async () => {
  const [github, change] = [await startGitHub(), harmless()];
  await runAction(change, github);
  writeFiles(change.cwd, { 'my crds/widget.yaml': 'kind: CustomResourceDefinition\nspec: *unknown\n' });
  const stderr = expect.stringContaining('error: my crds/widget.yaml:2: the alias');
  const broken = await runAction(change, github);
  expect(broken).toMatchObject({ code: 2, stderr, output: 'verdict=fail\n' });
  expect(broken.summary).toMatch(/The report could not be made[^]*widget.yaml:2.*has no anchor.*Define it/);
  expect(github.comments).toEqual([{ id: 1, user: BOT, body: broken.summary }]);

  github.failures.push(502, 502, 502);
  expect(await runAction(change, github)).toMatchObject({ code: 2, stderr });
});

test('outside a pull request it writes only the summary', async () => {
  const github = await startGitHub();
  const result = await runAction({ ...harmless(), event: { ref: 'refs/heads/main' } }, github);
  expect(result).toMatchObject({ code: 0, summary: expect.stringContaining('CRD sizes are fine') });
  expect(github.requests).toEqual([]);
});

test('inputs reach the program as they are written', async () => {
  const change = pullRequest({});
  writeFiles(change.cwd, { 'the base/a.yaml': yaml(crd({ size: text() }), crd({}, 'gizmos')) });
  const inputs = {
    base: 'the base',
    'fail-at': 'never',
    'fail-on': 'breaking',
    output: 'my out',
    allow: 'crd-removed:*\n\n  widgets.example.com/v1/spec.size\n',
  };
  expect(await runAction(change, await startGitHub(), inputs)).toMatchObject({ code: 0, output: 'verdict=review\n' });
  expect(existsSync(join(change.cwd, 'my out/report.html'))).toBe(true);
});

test('the workflows pass actionlint, which also checks their use of the action', async () => {
  expect(await run('actionlint', [], { cwd: ROOT })).toEqual({ code: 0, stdout: '', stderr: '' });
});
