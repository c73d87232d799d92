import { expect, test } from 'vitest';
import { deployment, reportOf } from '../../test/support/report.ts';

const running = (image, related) =>
  deployment({ containers: [{ name: 'a', image, env: [{ name: 'RELATED_IMAGE_DB', value: related }] }] });

test('images are paired by repository, whatever port, tag or digest they have', () => {
  const before = running('example.com:5000/app:v1', 'example.com/db');
  const after = running('example.com:5000/app:v2@sha256:abc', 'example.com/cache@sha256:def');
  expect(reportOf([before], [after]).images).toMatchObject([
    { repository: 'example.com/cache', before: [], after: ['example.com/cache@sha256:def'] },
    { repository: 'example.com/db', before: ['example.com/db'], after: [] },
    {
      repository: 'example.com:5000/app',
      before: ['example.com:5000/app:v1'],
      after: ['example.com:5000/app:v2@sha256:abc'],
    },
  ]);
});
