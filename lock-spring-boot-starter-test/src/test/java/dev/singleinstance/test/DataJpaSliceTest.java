package dev.singleinstance.test;

import org.springframework.boot.data.jpa.test.autoconfigure.DataJpaTest;

@DataJpaTest(showSql = false)
class DataJpaSliceTest extends InTransactionContract {}
