import { expect, it } from 'vitest';
import { certificateView } from './certificates.ts';

it.each([
  [{ spec: { secretName: 'tls', issuerRef: { kind: 'Issuer', name: 'ca' } } }, ['tls', 'ca']],
  [{ spec: { secretName: 1, issuerRef: 'ca' } }, [undefined, undefined]],
  [{}, [undefined, undefined]],
])('reads the Secret and the issuer of %j', (certificate, expected) => {
  const { secretName, issuerRef } = certificateView(certificate).spec;
  expect([secretName, issuerRef.name]).toEqual(expected);
});
