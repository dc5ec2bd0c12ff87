/* The leading bits of powers of ten, for converting between decimal and binary. */
#pragma once

#include "base/bytes.h"

enum { LEAST_POWER = -360, GREATEST_POWER = 339, POWER_STRIDE = 20 };

/* The first 192 bits of every twentieth power: enough to give the first 128 of each power between,
 * as tests/unit/exact_test.c checks. */
RECORD_TABLE uint64_t SPACED_POWERS[][3] = {
    {0x89bf722840327f82U, 0x16a7853ce21f945fU, 0x6edf966c1c92bea6U}, /* 1e-360 */
    {0xbaaee17fa23ebf76U, 0x5d79bcf00d2df649U, 0xe6cb42e81c4e7369U}, /* 1e-340 */
    {0xfd00b897478238d0U, 0x8920b098955522b4U, 0xab9fac96b03d8443U}, /* 1e-320 */
    {0xab70fe17c79ac6caU, 0x6dbd630a48aaf406U, 0x8cc946f70d834e0bU}, /* 1e-300 */
    {0xe858ad248f5c22c9U, 0xd1b3400f8f9cff68U, 0xf910f9f648232f14U}, /* 1e-280 */
    {0x9d71ac8fada6c9b5U, 0x6f773fc3603db4a9U, 0x463d96ff273dc67dU}, /* 1e-260 */
    {0xd5605fcdcf32e1d6U, 0xfb1e4a9a90880a64U, 0xeb30854f603da8fcU}, /* 1e-240 */
    {0x9096ea6f3848984fU, 0x3ff0d2c85def7621U, 0x94bf6773709bddabU}, /* 1e-220 */
    {0xc3f490aa77bd60fcU, 0xbedbfc4411068a9cU, 0xf7954e1cea8679b1U}, /* 1e-200 */
    {0x84c8d4dfd2c63f3bU, 0x29ecd9f40041e073U, 0x75a99f7943138e73U}, /* 1e-180 */
    {0xb3f4e093db73a093U, 0x59ed216765690f56U, 0x8fe5b452e6b166cdU}, /* 1e-160 */
    {0xf3e2f893dec3f126U, 0x5a89dba3c3efccfaU, 0xd8ecb58659be9c90U}, /* 1e-140 */
    {0xa54394fe1eedb8feU, 0xc2974eb4ee658828U, 0x9f36c7501c2ffa80U}, /* 1e-120 */
    {0xdff9772470297ebdU, 0x59787e2b93bc56f7U, 0x40626443927a9c5bU}, /* 1e-100 */
    {0x97c560ba6b0919a5U, 0xdccd879fc967d41aU, 0x021da8c6f15375a1U}, /* 1e-80 */
    {0xcdb02555653131b6U, 0x3792f412cb06794dU, 0x256bfa5628f185f9U}, /* 1e-60 */
    {0x8b61313bbabce2c6U, 0x2323ac4b3b3da015U, 0x3b62be7bc1a0042bU}, /* 1e-40 */
    {0xbce5086492111aeaU, 0x88f4bb1ca6bcf584U, 0x181ea8059f76532aU}, /* 1e-20 */
    {0x8000000000000000U, 0x0000000000000000U, 0x0000000000000000U}, /* 1e0 */
    {0xad78ebc5ac620000U, 0x0000000000000000U, 0x0000000000000000U}, /* 1e20 */
    {0xeb194f8e1ae525fdU, 0x5dcfab0800000000U, 0x0000000000000000U}, /* 1e40 */
    {0x9f4f2726179a2245U, 0x01d762422c946590U, 0xd910000000000000U}, /* 1e60 */
    {0xd7e77a8f87daf7fbU, 0xdc33745ec97be906U, 0x3298e889d933b040U}, /* 1e80 */
    {0x924d692ca61be758U, 0x593c2626705f9c56U, 0x72047108d3e55592U}, /* 1e100 */
    {0xc646d63501a1511dU, 0xb281e1fd541501b8U, 0xbfc0ba97646c0c8fU}, /* 1e120 */
    {0x865b86925b9bc5c2U, 0x0b8a2392ba45a9b2U, 0x5c6658d409fb8bf7U}, /* 1e140 */
    {0xb616a12b7fe617aaU, 0x577b986b314d6009U, 0x2381cf8591999d63U}, /* 1e160 */
    {0xf6c69a72a3989f5bU, 0x8aad549e57273d45U, 0x0e4709b7db8059dcU}, /* 1e180 */
    {0xa738c6bebb12d16cU, 0xb428f8ac016561dbU, 0x40a0f74cda221398U}, /* 1e200 */
    {0xe2a0b5dc971f303aU, 0x2e44ae64840fd61dU, 0xe028965c3f580abcU}, /* 1e220 */
    {0x9991a6f3d6bf1765U, 0xacca6da1e0a8ef29U, 0x036ee4519d59a838U}, /* 1e240 */
    {0xd01fef10a657842cU, 0x2d2b7569b0432d85U, 0x05ff7caf730b919dU}, /* 1e260 */
    {0x8d07e33455637eb2U, 0xdb0b487b6423e1e8U, 0x7ec63730f500b406U}, /* 1e280 */
    {0xbf21e44003acdd2cU, 0xe0470a63e6bd56c3U, 0x52522c084fc8e10eU}, /* 1e300 */
    {0x81842f29f2cce375U, 0xe6a1158300d46640U, 0x21ceb9ec7b8c62edU}, /* 1e320 */
};

/* floor(log2(10^exponent)), for exponents of up to five digits. */
RECORD_HOT int power_log2(int exponent) { return (int)(exponent * INT64_C(3652498566964) >> 40); }

/* floor(10^exponent * 2^(127 - power_log2(exponent))), from LEAST_POWER to GREATEST_POWER. */
RECORD_HOT uint128 power_bits(int exponent) {
  unsigned index = (unsigned)(exponent - LEAST_POWER);
  const uint64_t *spaced = SPACED_POWERS[index / POWER_STRIDE];
  uint64_t factor = POWERS_OF_TEN[index % POWER_STRIDE];
  factor <<= leading_zeros(factor);
  uint128 middle = (uint128)spaced[1] * factor + ((uint128)spaced[2] * factor >> 64);
  uint128 high = (uint128)spaced[0] * factor + (middle >> 64);
  return high >> 127 ? high : high << 1 | (uint64_t)middle >> 63;
}
