package dev.singleinstance.test;

import org.springframework.boot.test.autoconfigure.orm.jpa.DataJpaTest;

@DataJpaTest(showSql = false)
class Boot3DataJpaSliceTest extends InTransactionContract {}
