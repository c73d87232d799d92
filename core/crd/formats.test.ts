import { expect, it } from 'vitest';
import { formatNamed } from './formats.ts';

it.each([
  ['uri', '/a/b', 'a/b'],
  ['uri', 'mailto:a', 'https://a.test:x'],
  ['email', 'A B <a@b>', 'a..b@c'],
  ['hostname', 'ab-c.test', 'ab-c'],
  ['ipv4', '010.1.2.3', '256.1.2.3'],
  ['ipv6', '1:2:3:4:5:6:7::', 'fe80::1%eth0'],
  ['cidr', '10.1.2.3/08', '10.0.0.0/33'],
  ['mac', '0123.4567.89ab', '01:23-45:67:89:ab'],
  ['uuid4', '57B7359887644AD0A76A679BB6640EB1', '57b73598-8764-4ad0-c76a-679bb6640eb1'],
  ['isbn', '0-8044-2957-X', '9780321751042'],
  ['credit-card', '4111 1111 1111 1111', '4111111111111112'],
  ['byte', 'YQ==', ''],
  ['date', '2024-02-29', '2023-02-29'],
  ['date-time', '2024-01-01t10:00:00z', '2024-01-01T10:00:00'],
  ['duration', 'about 2 weeks', '1'],
])('%s takes %j and refuses %j', (name, taken, refused) => {
  expect([taken, refused].map((text) => formatNamed(name)!(text))).toEqual([true, false]);
});

it.each([
  ['email', '"a"@b'],
  ['uri', 'https://a:b:1/'],
  ['k8s-long-name', 'A'],
])('%s leaves %j to the server', (name, text) => {
  expect(formatNamed(name)!(text)).toBeUndefined();
});
