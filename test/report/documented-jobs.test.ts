import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { expect, onTestFinished, test } from 'vitest';
import { parseYaml } from '../../core/yaml/yaml.ts';
import { run, scratch } from '../support/cli.ts';
import { ROOT } from '../support/shared.ts';

const manual = readFileSync(join(ROOT, 'docs/report.md'), 'utf8');
const exampleUnder = (heading) => /```yaml\n(.*?)```/s.exec(manual.slice(manual.indexOf(`## ${heading}\n`)))[1];

test("the manual's GitHub workflow passes actionlint", async () => {
  expect(await run('actionlint', ['-'], { input: exampleUnder('GitHub') })).toMatchObject({ code: 0, stdout: '' });
});

test("the manual's GitLab job keeps one note up to date", async () => {
  const notes = [{ id: 1, body: 'Looks good' }];
  const server = createServer((request, response) => {
    void text(request).then((form) => {
      const route = `${request.method} ${request.url.replace('/projects/3/merge_requests/7', '').replace(/\?.*/, '')}`;
      const body = new URLSearchParams(form).get('body');
      if (request.headers['private-token'] !== 'secret') response.statusCode = 401;
      else if (route === 'POST /notes') notes.push({ id: notes.length + 1, body });
      else if (route === 'PUT /notes/2') notes[1].body = body;
      else if (route !== 'GET /notes') response.statusCode = 404;
      response.end(JSON.stringify(notes));
    });
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close());

  const [script] = parseYaml(exampleUnder('GitLab'), 'report.md')[0].value['bindata-report'].after_script;
  const env = {
    CI_API_V4_URL: `http://127.0.0.1:${server.address().port}`,
    CI_MERGE_REQUEST_PROJECT_ID: '3',
    CI_MERGE_REQUEST_IID: '7',
    REPORT_TOKEN: 'secret',
    no_proxy: '*',
  };
  for (const verdict of ['❌ a & b', '✅ +1']) {
    const body = `<!-- bindata-report 1 -->\n${verdict}\n`;
    const result = await run('bash', ['-eo', 'pipefail', '-c', script], {
      cwd: scratch({ 'out/report.md': body }),
      env,
    });
    expect(result).toMatchObject({ code: 0, stderr: '' });
    expect(notes.slice(1)).toEqual([{ id: 2, body }]);
  }
});
