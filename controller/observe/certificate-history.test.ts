import { expect, it } from 'vitest';
import { bare } from '../../test/support/snapshot.ts';
import { CertificateHistory } from './certificate-history.ts';

it('gives a Secret its last three certificates', () => {
  const history = new CertificateHistory();
  const note = (name, pem) =>
    history.note(bare('v1', 'Secret', name, { publicCertificates: [pem] }))['earlierCertificates'];
  expect([note('a', '1'), note('a', '1'), note('b', '2')]).toEqual([undefined, undefined, undefined]);
  for (const pem of '2345') note('a', pem);
  expect(note('a', '5')).toEqual([['4'], ['3'], ['2']]);
});
