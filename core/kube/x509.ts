import { X509Certificate } from 'node:crypto';

const PEM = /-----BEGIN CERTIFICATE-----[^-]+-----END CERTIFICATE-----/g;

/** The certificates in a Secret's value or a `caBundle`, in PEM. A key that stands beside them is left out. */
export const pemsIn = (base64: string | undefined): string[] =>
  Buffer.from(base64 ?? '', 'base64')
    .toString()
    .match(PEM) ?? [];

/** Skips what it cannot read, as Go's pools of certificates do. */
export function parseCertificates(pems: readonly string[]): X509Certificate[] {
  return pems.flatMap((pem) => {
    try {
      return new X509Certificate(pem);
    } catch {
      return [];
    }
  });
}

export const startOf = (certificate: X509Certificate): number => Date.parse(certificate.validFrom);
export const endOf = (certificate: X509Certificate): number => Date.parse(certificate.validTo);

const isSignedBy = (certificate: X509Certificate, signer: X509Certificate): boolean =>
  certificate.issuer === signer.subject && certificate.verify(signer.publicKey);

export const isSelfSigned = (certificate: X509Certificate): boolean => isSignedBy(certificate, certificate);

/** Whether a client with these roots accepts the first certificate of a chain. */
export function isTrusted(chain: readonly X509Certificate[], roots: readonly X509Certificate[], now: number): boolean {
  const [first, ...others] = chain;
  if (!first || endOf(first) < now) return false;
  const signs = (signer: X509Certificate): boolean => signer.ca && endOf(signer) >= now && isSignedBy(first, signer);
  if (roots.some((root) => root.raw.equals(first.raw) || signs(root))) return true;
  const next = others.find(signs);
  return next !== undefined && isTrusted([next, ...others.filter((other) => other !== next)], roots, now);
}
